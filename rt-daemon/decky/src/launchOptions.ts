// Puts vpace into a game's launch options and takes it out again. Steam gives them to the shell, with
// the game in place of %command%, or in front of them if they have none.

const COMMAND = "%command%";
/** It starts the game alone once vpace has gone. The path follows, as `$0`. */
const SCRIPT = `sh -c '[ -x "$0" ] && exec "$0" run -- "$@"; exec "$@" #vpace`;
/** After the script: the %command% is ours too. */
const ADDED = "+";
const PATH = /^(\+?)' (?:'[^']*'|"'"|[^\s'"])+ /;

export function isOn(options: string): boolean {
  return without(options) !== options;
}

export function without(options: string): string {
  const at = options.indexOf(SCRIPT);
  const path = at < 0 ? null : PATH.exec(options.slice(at + SCRIPT.length));
  if (!path) return options;
  const rest = options.slice(0, at) + options.slice(at + SCRIPT.length + path[0].length);
  return path[1] === ADDED ? rest.replace(/^%command%(?: |$)/, "") : rest;
}

/** vpace goes right before the game, inside the user's own wrappers. It throws where that is unsafe. */
export function withVpace(options: string, program: string): string {
  if (isOn(options)) return options;
  if (/vpace['"]?\s+run\b/.test(options)) throw new Error("its launch options start vpace already");
  const [before = "", ...after] = options.split(/%command%/i);
  if (after.length === 0) return `${SCRIPT}${ADDED}' ${program} ${COMMAND}${options && ` ${options}`}`;
  if (after.length > 1) throw new Error("its launch options have %command% more than once");
  const rest = options.slice(before.length);
  if (!/^%command%(?:$|[\s;&|<>])/.test(rest) || !endsBetweenWords(before)) {
    throw new Error("its launch options do more with %command% than start it");
  }
  return `${before}${SCRIPT}' ${program} ${rest}`;
}

/** Whether a new word would follow: one in no quotes, brackets or comment, and no text for `echo` or `eval`. */
function endsBetweenWords(text: string): boolean {
  const bare = text.replace(/\\.|'[^']*'|"(?:\\.|[^"\\])*"/gs, "_").replace(/\$\([^()]*\)|`[^`]*`/g, "_");
  const command = bare.split(/[;&|\n]/).at(-1) ?? "";
  return !/['"`(\\]|(?:^|\s)#/.test(bare) && /(?:^|\s)$/.test(command) && !/(?:^|\s)(?:echo|eval|printf)\s/.test(command);
}

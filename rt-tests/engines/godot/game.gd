extends Node
## Each frame reads "input", prints its number and that time, works for a scripted time, and is
## cleared to a colour that the panel's photodiode reads as its number. Its settings are the
## variables that rt-tests/src/compare/engines/game.rs describes.

const FIRST_COLOUR: int = 0xc00000

var _frame: int = 0
var _random: RandomNumberGenerator = RandomNumberGenerator.new()
var _mean: int = _setting("GAME_WORK_NS")
var _deviation: int = _setting("GAME_DEVIATION_NS")
var _costs: PackedStringArray = []
var _floor_start: int = _setting("GAME_FLOOR_START_NS")
var _floor_interval: int = _setting("GAME_FLOOR_INTERVAL_NS")
var _boot: int = _setting("GAME_BOOT_NS")


func _ready() -> void:
	_random.seed = _setting("GAME_SEED")
	Engine.max_fps = _setting("GAME_CAP")
	if OS.has_environment("GAME_COSTS"):
		_costs = FileAccess.get_file_as_string(OS.get_environment("GAME_COSTS")).split("\n", false)


func _process(_delta: float) -> void:
	if _floor_interval > 0:
		var time: int = _now()
		_sleep_until(time + _floor_interval - posmod(time - _floor_start, _floor_interval))
	_frame += 1
	var input: int = _now()
	print("input %d %d" % [_frame, input])
	_sleep_until(input + _work())
	RenderingServer.set_default_clear_color(Color.hex((FIRST_COLOUR + _frame) << 8 | 0xff))


func _work() -> int:
	if _costs.is_empty():
		return roundi(_random.randfn(_mean, _deviation))
	return _costs[(_frame - 1) % _costs.size()].to_int()


static func _setting(variable: String) -> int:
	return OS.get_environment(variable).to_int()


## CLOCK_MONOTONIC, which the panel keeps. Godot's ticks are another clock, which drifts from it.
func _now() -> int:
	return roundi(Time.get_unix_time_from_system() * 1e6) * 1000 - _boot


func _sleep_until(time: int) -> void:
	OS.delay_usec(maxi(0, roundi((time - _now()) / 1e3)))

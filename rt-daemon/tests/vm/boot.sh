#!/bin/sh
# boot.sh KERNEL_FOLDER BUSYBOX TEST_BINARY: runs the tests as root under QEMU, on a kernel whose
# bochs driver has vblanks. It needs neither privilege nor hardware virtualisation.
set -eu
modules=$(echo "$1"/usr/lib/modules/*) busybox=$2 tests=$3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/root
mkdir -p "$root/bin" "$root/proc" "$root/dev" "$root/modules"
chmod 755 "$root"
cp "$busybox" "$root/busybox"
ln -s /busybox "$root/bin/env"
cp "$tests" "$root/tests"
ldd "$tests" | grep -o '/[^ ]*' | xargs cp -L --parents -t "$root"

# Unpacks a module after those it depends on, and lists each once.
add_module() (
    [ ! -e "$root/modules/$1.ko" ] || exit 0
    pattern=$(echo "$1" | sed 's/[-_]/[-_]/g')
    "$busybox" xzcat "$(find "$modules" -name "$pattern.ko.xz")" >"$root/modules/$1.ko"
    for other in $(tr '\0' '\n' <"$root/modules/$1.ko" | grep -a '^depends=' | cut -d= -f2 | tr , ' '); do
        add_module "$other"
    done
    echo "$1" >>"$root/modules/order"
)
add_module bochs

cat >"$root/init" <<'INIT'
#!/busybox sh
/busybox mount -t proc proc /proc
/busybox mount -t devtmpfs dev /dev
for module in $(/busybox cat /modules/order); do /busybox insmod "/modules/$module.ko"; done
/tests --test-threads=1 --nocapture --color=never
echo "The tests ended with status $?."
/busybox poweroff -f
INIT
chmod +x "$root/init"
(cd "$root" && find . | "$busybox" cpio -o -H newc 2>/dev/null) >"$work/initramfs"

timeout 600 qemu-system-x86_64 -accel tcg -smp 2 -m 512 -nic none -vga std -display none \
    -no-reboot -monitor none -serial stdio -kernel "$modules/vmlinuz" -initrd "$work/initramfs" \
    -append 'console=ttyS0 quiet loglevel=2 panic=-1' </dev/null | tee "$work/log"
grep -q 'The tests ended with status 0' "$work/log"

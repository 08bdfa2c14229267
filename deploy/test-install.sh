#!/usr/bin/env bash
# Runs the installer in a clean Debian root that is booted under systemd-nspawn, on this computer's network.
# Needs root, debootstrap and systemd-container. Usage: deploy/test-install.sh [bookworm|trixie]
set -euo pipefail

checkout=$(cd "$(dirname "$0")/.." && pwd)
suite=${1:-bookworm}
root=$(mktemp -d /var/tmp/foveal-root.XXXXXX)
container=''

finish() {
  if [[ $container ]] && kill "$container"; then wait "$container" || true; fi
  rm -rf --one-file-system "$root"
}
trap finish EXIT

step() { echo "== $*"; }
inside() {
  nsenter --all --root --wd --target "$(pgrep --parent "$container" --exact systemd)" env -i \
    PATH=/usr/lib/ccache:/usr/local/bin:/usr/sbin:/usr/bin CCACHE_NOHASHDIR=1 \
    HOME=/root LANG=C.UTF-8 PIP_CERT=/etc/ssl/certs/ca-certificates.crt "$@"
}
eventually() {
  for _ in {1..120}; do "$@" &>/dev/null && return; sleep 1; done
  "$@"
}
process() { inside systemctl show --property=MainPID --value foveal; }
knows_ada() { inside "$1" people | grep -q Ada; }

step "Making a clean $suite root"
chmod 755 "$root"
debootstrap --variant=minbase --include=systemd,systemd-sysv,dbus,ca-certificates,ccache,procps "$suite" "$root" >/dev/null
# So that it reaches the same mirrors as this computer does.
cp /etc/hosts "$root/etc/"
cp -r /usr/local/share/ca-certificates "$root/usr/local/share/"
chroot "$root" update-ca-certificates >/dev/null
mkdir "$root/source"
git -C "$checkout" ls-files -z | tar -C "$checkout" --null -T - -c | tar -C "$root/source" -x
systemd-nspawn --quiet --boot --register=no --keep-unit --console=passive --directory "$root" &>/dev/null &
container=$!
eventually inside systemctl is-active multi-user.target

step "Installing a hub, and a camera that joins it"
inside /source/deploy/install.sh hub --address 127.0.0.1
inside foveal-hub join porch --out /root/porch.toml
inside /source/deploy/install.sh /root/porch.toml --source demo
inside foveal doctor
eventually inside sh -c 'foveal sightings | grep unknown'
inside foveal label "$(inside foveal sightings --most 1 | cut -d' ' -f1)" --name Ada
eventually knows_ada foveal-hub
inside runuser -u nobody -- foveal people 2>&1 | grep 'Run: sudo' || [[ ${PIPESTATUS[1]} == 0 ]]

step "Running it again changes no setting and loses no label"
settings=$(cat "$root"/etc/foveal/*)
inside /source/deploy/install.sh
[[ $settings == "$(cat "$root"/etc/foveal/*)" ]]
knows_ada foveal

step "An upgrade that installs but cannot run is taken back"
sed -i 's/^VERSION = .*/VERSION = "999"/' "$root/source/device/version.py"
cp "$root/source/device/assembly.py" "$root/root/"
echo 'raise SystemExit("broken on purpose")' >>"$root/source/device/assembly.py"
if inside /source/deploy/install.sh; then exit 1; fi
[[ $(inside foveal --version) != *999 ]]
inside systemctl is-active foveal

step "A sound upgrade keeps the state"
cp "$root/root/assembly.py" "$root/source/device/"
inside /source/deploy/install.sh
[[ $(inside foveal --version) == *999 ]]
knows_ada foveal

step "The watchdog restarts a camera that hangs"
hung=$(process)
inside kill -STOP "$hung"
restarted() { [[ $(process) != "$hung" ]] && inside systemctl is-active foveal; }
eventually restarted

step "Uninstalling keeps the labels, and purging deletes them"
inside /source/deploy/install.sh uninstall camera
[[ -e $root/var/lib/foveal/foveal.db && ! -e $root/opt/foveal/camera ]]
inside /source/deploy/install.sh uninstall camera --purge
inside /source/deploy/install.sh uninstall hub --purge
[[ -z $(find "$root"/{opt,etc,var/lib,usr/local/bin} -name 'foveal*') ]]
echo "All passed."

#!/usr/bin/env bash
# Installs, upgrades or removes Foveal as a service, on Raspberry Pi OS or Debian (64-bit, Bookworm or Trixie).
set -euo pipefail
umask 022

usage() {
  cat <<'END'
Usage, as root, from a checkout:
  deploy/install.sh [camera] [JOIN_FILE] [--source SOURCE]   install or upgrade a camera (default source: picamera)
  deploy/install.sh hub [--address HOST]...                  install or upgrade a hub, with its Mosquitto
  deploy/install.sh uninstall camera|hub [--purge]           remove it; --purge also deletes labels and settings
END
}

fail() {
  echo "Error: $*" >&2
  exit 1
}

checkout=$(cd "$(dirname "$0")/.." && pwd)
role=camera chosen='' removing='' purging='' join='' source='' addresses=()
while (($#)); do
  case $1 in
    camera | hub) role=$1 chosen=yes ;;
    uninstall) removing=yes ;;
    --purge) purging=yes ;;
    --source) source=${2:?--source needs a value} && shift ;;
    --address) addresses+=(--address "${2:?--address needs a value}") && shift ;;
    -h | --help) usage && exit ;;
    -*) usage >&2 && fail "there is no option $1." ;;
    *) join=$1 ;;
  esac
  shift
done

if [[ $role == camera ]]; then
  name=foveal units=(foveal.service) config=/etc/foveal/foveal.toml
else
  name=foveal-hub units=(foveal-broker.service foveal-hub.service) config=/etc/foveal/hub.toml
fi
home=/opt/foveal/$role state=/var/lib/$name

((EUID == 0)) || fail "run this with sudo."
[[ -z $join || -r $join ]] || fail "cannot read the join file $join."
[[ $role == camera || -z $join$source ]] || fail "a hub takes neither a join file nor --source."
[[ $role == hub || ${#addresses[@]} == 0 ]] || fail "--address is for a hub."
[[ $chosen || -z $removing ]] || fail "say which to uninstall: camera or hub."
[[ $removing || -z $purging ]] || fail "--purge goes with uninstall."

# In an image that is being prepared, services are enabled and start at the first boot.
booted() { [[ -d /run/systemd/system ]]; }

uninstall() {
  for unit in "${units[@]}"; do
    [[ -e /etc/systemd/system/$unit ]] || continue
    if booted; then systemctl stop "$unit"; fi
    systemctl --quiet disable "$unit"
    rm "/etc/systemd/system/$unit"
  done
  if booted; then systemctl daemon-reload; fi
  rm -rf "$home" "/usr/local/bin/$name" "/var/cache/$name"
  if [[ $purging ]]; then
    rm -rf "$state" "$config"
    [[ $role == hub ]] || rm -f /etc/foveal/join.toml
    if id "$name" &>/dev/null; then userdel "$name"; fi
    echo "Removed the $role, its labels and its settings."
  else
    echo "Removed the $role. Its labels stay in $state and its settings in /etc/foveal; --purge deletes them."
  fi
  rmdir /opt/foveal /etc/foveal 2>/dev/null || true
}

install_packages() {
  local packages=(ca-certificates gcc libc6-dev python3-dev python3-numpy python3-venv systemd)
  export DEBIAN_FRONTEND=noninteractive
  apt-get update -qq
  if [[ $role == hub ]]; then
    packages+=(mosquitto)
  elif apt-cache show python3-picamera2 &>/dev/null; then
    packages+=(python3-picamera2)
  else
    echo "This system has no python3-picamera2, so only USB cameras and streams will work."
  fi
  apt-get install -y -qq --no-install-recommends "${packages[@]}" >/dev/null
}

# Each version gets a virtual environment of its own, so the running one is untouched until the new one works.
build_release() {
  echo "Compiling. This is the slow part; the $role that is running, if any, goes on meanwhile."
  /usr/bin/python3 -m venv --system-site-packages "$release"
  # picamera2 breaks with any numpy but the system's.
  /usr/bin/python3 -I -c 'import numpy; print(f"numpy=={numpy.__version__}")' >"$work/constraints.txt"
  mkdir "$work/source"
  tar -C "$checkout" --exclude='*.so' --exclude=__pycache__ -c engine device hub LICENSE MANIFEST.in README.md \
    pyproject.toml setup.py | tar -C "$work/source" -x
  local extras=''
  [[ $role == camera ]] || extras='[hub]'
  TMPDIR=$work "$release/bin/pip" install --quiet --disable-pip-version-check --no-cache-dir \
    --constraint "$work/constraints.txt" "$work/source$extras"
  echo '' >"$work/empty.toml"
  "$release/bin/foveal" bench --seconds 1 --front-end classic --config "$work/empty.toml" >/dev/null
}

configure() {
  id "$name" &>/dev/null || useradd --system --home-dir "$state" --shell /usr/sbin/nologin "$name"
  install -d -m 700 -o "$name" -g "$name" "$state"
  install -d /etc/foveal
  [[ -e $config ]] || install -m 640 -g "$name" "$checkout/deploy/${config##*/}" "$config"
  if [[ $role == hub ]]; then
    if [[ ! -d $state/access || ${#addresses[@]} -gt 0 ]]; then
      (cd / && runuser -u "$name" -- "$release/bin/foveal-hub" setup --state "$state" "${addresses[@]}" >/dev/null)
    fi
    return
  fi
  # Secrets are root's alone. systemd hands the service its own copy.
  if [[ $join && ! $join -ef /etc/foveal/join.toml ]]; then install -m 600 "$join" /etc/foveal/join.toml; fi
  [[ -e /etc/foveal/join.toml ]] || install -m 600 /dev/null /etc/foveal/join.toml
  if [[ $source ]]; then
    SOURCE=$source /usr/bin/python3 - "$config" <<'END'
import json, os, pathlib, re, sys

path = pathlib.Path(sys.argv[1])
line = "address = " + json.dumps(os.environ["SOURCE"], ensure_ascii=False)
text, found = re.subn(r"(?m)^address\s*=.*$", lambda _: line, path.read_text(encoding="utf-8"), count=1)
if not found:
    sys.exit(f"Error: {path} has no line `address = ...` for --source to replace.")
path.write_text(text, encoding="utf-8")
END
  fi
  "$release/bin/foveal" people --config "$config" --state "$work/state" >/dev/null # refuses a bad configuration
}

# The units have Type=notify, so a restart returns once the loop is turning, or has failed to.
start() {
  booted || return 0
  systemctl daemon-reload && systemctl restart "${units[@]}" || return 1
  local process
  process=$(systemctl show --property=MainPID --value "$name")
  sleep 10
  [[ $process != 0 && $process == "$(systemctl show --property=MainPID --value "$name")" ]]
}

point_at() {
  ln -sfn "$1" "$home/next"
  mv -T "$home/next" "$home/current"
}

finish() {
  local status=$?
  if ((status)) && [[ $previous ]]; then
    cp -a "$work"/before/etc/. /etc/foveal/
    if [[ $(readlink "$home/current") != "$previous" ]]; then
      cp -a "$work"/before/*.service /etc/systemd/system/
      point_at "$previous"
      start || true
    fi
    echo "The upgrade failed. The version that was installed before is still in place." >&2
  fi
  [[ $(readlink "$home/current") == "$release" ]] || rm -rf "$release"
  rm -rf "$work"
}

if [[ $removing ]]; then
  uninstall
  exit
fi

[[ $(getconf LONG_BIT) == 64 ]] || fail "Foveal needs a 64-bit system."
install -d "$home"
exec 9<"$home"
flock --nonblock 9 || fail "another installation is running."
install_packages

previous=$(readlink "$home/current" || true)
release=$home/$(date +%Y%m%d-%H%M%S)-$$
work=$(mktemp -d /var/tmp/foveal.XXXXXX) # /tmp may be in memory, which a small board needs for compiling
if [[ $previous ]]; then
  mkdir "$work/before"
  cp -a /etc/foveal "$work/before/etc"
  (cd /etc/systemd/system && cp -a "${units[@]}" "$work/before/")
fi
trap finish EXIT
trap 'exit 1' INT TERM HUP

build_release
configure
sync -f "$release" # a power cut must not leave `current` pointing at files that never reached the card
point_at "$release"
ln -sfn "$home/current/bin/$name" "/usr/local/bin/$name"
(cd "$checkout/systemd" && install -m 644 "${units[@]}" /etc/systemd/system/)
systemctl --quiet enable "${units[@]}"
if ! start; then
  journalctl --unit "$name" --lines 15 --no-pager >&2 || true
  fail "the $role did not start."
fi
previous=''
find "$home" -mindepth 1 -maxdepth 1 -type d ! -path "$release" -exec rm -rf {} +

if ! booted; then
  echo "Installed. The $role starts at the next boot."
elif [[ $role == camera ]]; then
  echo "The service is running. Check that it sees frames with: sudo foveal doctor"
else
  echo "The hub is running. Add a camera with: sudo foveal-hub join CAMERA"
  echo "Sign in to its page with: sudo foveal-hub link"
fi

#!/usr/bin/env bash
# Unpacks Debian's arm64 kernel, and what the guest's programs need, into a folder.
# It uses an apt state of its own, so the machine gains no architecture and no package.
# Usage: fetch_guest.sh FOLDER
set -euo pipefail

guest=${1:?give a folder}
packages=(busybox-static libpapi7.0 libpapi-dev libpfm4)
stamp="$guest/fetched"
[[ -f $stamp && $(< "$stamp") == "${packages[*]}" ]] && exit 0

state=$(mktemp -d)
trap 'rm -rf "$state"' EXIT
mkdir -p "$state/lists/partial" "$state/cache" "$guest/root"
touch "$state/status"
options=(-qq -oAPT::Architecture=arm64 -oAPT::Architectures=arm64 -oAcquire::Languages=none
    -oAPT::Sandbox::User="$(id -un)" -oDir::State::Lists="$state/lists"
    -oDir::State::status="$state/status" -oDir::Cache="$state/cache")

cd "$state"
apt-get "${options[@]}" update
kernel=$(apt-cache "${options[@]}" depends linux-image-cloud-arm64 |
    awk '/Depends: linux-image/ { print $2; exit }')
apt-get "${options[@]}" download "$kernel" "${packages[@]}"

dpkg --fsys-tarfile "$kernel"_*.deb | tar -xO --wildcards './boot/vmlinuz-*' > "$guest/Image"
for package in "${packages[@]}"; do
    dpkg --extract "$package"_*.deb "$guest/root"
done
echo "${packages[*]}" > "$stamp"

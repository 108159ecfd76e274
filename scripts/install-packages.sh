#!/usr/bin/env bash
# Usage: install-packages.sh GROUP...
# Finds the system packages that the groups need and this machine lacks, names them and installs them.
set -euo pipefail

# A probe is a program, a pkg-config module, or a library that the loader must know.
#      group    probe    what                     apt                      dnf                    pacman
table='build    program  gcc                      build-essential          gcc                    gcc
       build    program  pkg-config               pkg-config               pkgconf-pkg-config     pkgconf
       build    module   gl                       libgl-dev                libglvnd-devel         libglvnd
       build    module   x11                      libx11-dev               libX11-devel           libx11
       build    module   xcursor                  libxcursor-dev           libXcursor-devel       libxcursor
       build    module   xi                       libxi-dev                libXi-devel            libxi
       build    module   xinerama                 libxinerama-dev          libXinerama-devel      libxinerama
       build    module   xrandr                   libxrandr-dev            libXrandr-devel        libxrandr
       build    module   xxf86vm                  libxxf86vm-dev           libXxf86vm-devel       libxxf86vm
       run      library  libEGL.so.1              libegl1                  libglvnd-egl           libglvnd
       run      library  libEGL_mesa.so.0         libegl-mesa0             mesa-libEGL            mesa
       run      library  libGLX_mesa.so.0         libglx-mesa0             mesa-libGL             mesa
       run      driver   swrast_dri.so            libgl1-mesa-dri          mesa-dri-drivers       mesa
       test     program  Xvfb                     xvfb                     xorg-x11-server-Xvfb   xorg-server-xvfb
       test     program  xauth                    xauth                    xorg-x11-xauth         xorg-xauth
       test     program  xdotool                  xdotool                  xdotool                xdotool
       test     program  ffmpeg                   ffmpeg                   ffmpeg-free            ffmpeg
       test     program  glslangValidator         glslang-tools            glslang                glslang
       test     program  transicc                 liblcms2-utils           lcms2-utils            lcms2
       test     program  avifenc                  libavif-bin              libavif-tools          libavif
       kernels  program  g++                      g++                      gcc-c++                gcc
       bundle   program  xz                       xz-utils                 xz                     xz
       ci       program  git                      git                      git                    git
       ci       program  make                     make                     make                   make
       ci       program  x86_64-w64-mingw32-gcc   gcc-mingw-w64-x86-64     mingw64-gcc            mingw-w64-gcc
       ci       program  wine                     wine,wine64              wine                   wine
       ci       program  aarch64-linux-gnu-gcc    crossbuild-essential-arm64  gcc-aarch64-linux-gnu  aarch64-linux-gnu-gcc'

present() {
	case $1 in
	program) command -v "$2" ;;
	module) pkg-config --exists "$2" ;;
	library) PATH=$PATH:/sbin:/usr/sbin ldconfig -p | grep -F "$2" ;;
	driver) compgen -G "/usr/lib*/dri/$2" || compgen -G "/usr/lib/*/dri/$2" ;;
	esac >/dev/null 2>&1
}

if ! present program go; then
	echo "Go is missing. Install it as https://go.dev/doc/install describes, then try again." >&2
	exit 1
fi
[[ $(uname) == Linux ]] || exit 0

manager=
for candidate in pacman dnf apt-get; do
	if present program $candidate; then manager=$candidate; fi
done

missing=()
while read -r group probe what apt dnf pacman; do
	[[ " $* " == *" $group "* ]] || continue
	present "$probe" "$what" && continue
	case $manager in
	apt-get) IFS=, read -ra packages <<<"$apt" && missing+=("${packages[@]}") ;;
	dnf) missing+=("$dnf") ;;
	pacman) missing+=("$pacman") ;;
	*) missing+=("$what") ;;
	esac
done <<<"$table"
((${#missing[@]})) || exit 0

echo "Missing system packages: ${missing[*]}" >&2
as_root=()
((EUID == 0)) || as_root=(sudo)
if [[ -z $manager ]] || { ((EUID != 0)) && ! present program sudo; }; then
	echo "Install them as root with your package manager, then try again." >&2
	exit 1
fi
echo "Installing them with ${as_root[*]:+sudo }$manager." >&2
case $manager in
apt-get)
	"${as_root[@]}" apt-get update -qq
	"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
	;;
dnf) "${as_root[@]}" dnf install -y "${missing[@]}" ;;
pacman) "${as_root[@]}" pacman -S --needed --noconfirm "${missing[@]}" ;;
esac

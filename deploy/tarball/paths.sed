# From the Debian package's paths to the tarball's.
# The built-in rules change with the process. Those under `current` would change under the old one.
s|"/usr/share/intentgate/rules"|":shipped"|
s#/usr/\(bin\|share\)/#/opt/intentgate/current/\1/#

# Fits the unit to an old systemd, such as CentOS 7's 219, which passes over the settings that it lacks.
# Before 239 it lacks the group @system-service, and would allow next to no system call.
/^SystemCall/d
# From 232 it has ProtectSystem=strict, but StateDirectory= only from 235.
/^ProtectSystem=/a ReadWritePaths=-/var/lib/intentgate -/var/log/intentgate

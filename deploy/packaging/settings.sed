# Turns conf/intentgate.toml into the package's /etc/intentgate/intentgate.toml.
s|docs/settings.md lists every setting\. |/usr/share/doc/intentgate/docs/settings.md lists every setting.\n# |
s|^# A list runs in order.*|# These run in order: the site's own, which upgrades keep, then the shipped, which they replace.|
s|^dir = "\.\./rules"|dir = ["/etc/intentgate/rules", "/usr/share/intentgate/rules"]|
s|^dir = "\.\./state"|dir = "/var/lib/intentgate"|
s|"\.\./access.log"|"/var/log/intentgate/access.log"|
s|"\.\./decisions"|"/var/log/intentgate"|

"""Decision models over HTTP: a System One server, and a proxy that routes an agent's steps."""

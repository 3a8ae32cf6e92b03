"""The pure core: no I/O, and no clock but the one passed in."""

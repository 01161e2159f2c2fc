"""Migen cores: stream in, stream out, no board and no CPU."""

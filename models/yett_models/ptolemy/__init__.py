"""Ptolemy: telling crafted inputs by their paths through a net."""

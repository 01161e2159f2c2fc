"""Inputs that are crafted to fool a net, made offline to measure and to harden it."""

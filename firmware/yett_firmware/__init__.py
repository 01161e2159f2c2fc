"""C sources for the soft CPU. This file lets the build find them in any installation."""

"""The neural engine: dense and convolutional nets."""

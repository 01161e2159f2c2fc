"""How the stages of the kNN core reach the model."""

from litex.soc.interconnect import stream

from yett_gateware import store
from yett_gateware.knn.layout import Layout


class Store(store.Store):
    def __init__(self, layout: Layout, load: stream.Endpoint) -> None:
        super().__init__(layout.blocks, load)
        self.layout = layout

"""Notice that states come back at other depths, where a count explores them again each time."""

from tremaux.errors import CycleError

MOST_SAMPLES = 1024
TOLERATED = 1.2  # visits for each distinct state
TRIFLE = 2_000  # visits


class Recurrence:
    """Counts the visits to a sample of the states: those whose hashes are 0 in `mask`."""

    def __init__(self) -> None:
        self.mask = 0
        self._visits: dict[int, int] = {}
        self._layer = self._earlier = 0
        """The digests of the present layer, and of an earlier one. An empty layer's is 0."""
        self._depth = self._earlier_depth = self._returns = 0

    def add(self, samples: list[int]) -> None:
        for digest in samples:
            if not digest >> 32 & self.mask:
                self._visits[digest] = self._visits.get(digest, 0) + 1
                if len(self._visits) > MOST_SAMPLES:
                    self.mask = 2 * self.mask + 1
                    self._visits = {
                        d: n for d, n in self._visits.items() if not d >> 32 & self.mask
                    }

    @property
    def is_wasteful(self) -> bool:
        visits = sum(self._visits.values())
        return visits > TOLERATED * len(self._visits) + TRIFLE / (self.mask + 1)

    def add_layers(self, digests: list[int]) -> None:
        """More of the present layer, and perhaps later ones. The last of them is unfinished."""
        self._layer += digests[0]
        if len(digests) > 1:
            self.end_layer()
            self._compare(digests[1:-1])
            self._layer = digests[-1]

    def end_layer(self) -> None:
        digest, self._layer = (self._layer + 2**63) % 2**64 - 2**63, 0
        self._compare([digest] if digest else [])

    def _compare(self, layers: list[int]) -> None:
        """Brent's test: a layer that equals an earlier one will come again for ever.

        Only hashes are compared, so it waits until the layer has come back several times.
        """
        self._returns += layers.count(self._earlier)
        if self._returns > 2:
            raise CycleError.at("a state")
        self._depth += len(layers)
        if layers and self._depth > 2 * self._earlier_depth:
            self._earlier, self._earlier_depth, self._returns = layers[-1], self._depth, 0

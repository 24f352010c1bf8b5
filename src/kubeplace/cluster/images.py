"""Which nodes hold each image. A real node lists a hundred names, so they are read only when asked for, and once."""

from kubeplace.model.node import ContainerImage

Images = tuple[ContainerImage, ...]


class ImageIndex:
    def __init__(self) -> None:
        self._sizes: dict[str, dict[int, int]] = {}
        self._unread: dict[int, tuple[Images, Images]] = {}
        """By row: the images that are indexed, and those that should be."""

    def note(self, row: int, old: Images, new: Images) -> None:
        self._unread[row] = self._unread[row][0] if row in self._unread else old, new

    def sizes(self) -> dict[str, dict[int, int]]:
        """By name and row, the size that the node reports."""
        while self._unread:
            row, (old, new) = self._unread.popitem()
            for name in {name for image in old for name in image.names or ()}:
                del self._sizes[name][row]
                if not self._sizes[name]:
                    del self._sizes[name]
            for image in new:
                for name in image.names or ():
                    self._sizes.setdefault(name, {}).setdefault(row, image.size_bytes)
        return self._sizes

"""The `[gap]` table of a profile. `configs/paper.toml` gives the source of each value."""

from clickbait.settings.section import Section, require


class GapSettings(Section, frozen=True):
    input_px: int = 224
    batch_size: int = 2
    learning_rate: float = 0.3
    mask_radius_cells: float = 4.0
    squared_mask: bool = False  # square the distance in Equation 10, which makes it a Gaussian
    history_frames: int = 400
    online: bool = True  # False only stores what is tagged, and leaves all training to `rehearse`
    set_aside: bool = True  # a click that contradicts the others waits for the operator
    undo_tags: int = 4  # each keeps a copy of a network and its optimiser
    undo_steps: int = 200  # the most training steps that one undo may repeat

    def __post_init__(self) -> None:
        require(64 <= self.input_px <= 1024 and self.input_px % 16 == 0, "input_px must be 64, 80, 96 ... up to 1024")
        require(2 <= self.batch_size <= 64 and self.batch_size % 2 == 0, "batch_size must be even, from 2 to 64")
        require(0 < self.learning_rate <= 10, "learning_rate must be above 0 and at most 10")
        require(
            1 <= self.mask_radius_cells <= self.input_px / 32,
            f"mask_radius_cells must be from 1 to {self.input_px / 32:g}, half of the grid",
        )
        require(self.history_frames >= 10, "history_frames must be at least 10")
        require(self.undo_tags >= 0 and self.undo_steps >= 0, "undo_tags and undo_steps must not be negative")

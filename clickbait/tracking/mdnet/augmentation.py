"""Changes to a frame that leave the target's box where it is."""

from dataclasses import dataclass

import cv2
import numpy as np

from clickbait.frames import Image


@dataclass(frozen=True)
class Augmentation:
    zoom: float = 1.0  # of the shared map, so that the classifier does not learn one alignment of its cells
    mirrored: bool = False
    turn_deg: float = 0.0
    blur: float = 0.0  # one sigma, as a share of the target's size

    def apply(self, image: Image, box: np.ndarray) -> Image:
        if self.mirrored or self.turn_deg:
            x, y = box[:2] - 0.5
            motion = cv2.getRotationMatrix2D((x, y), self.turn_deg, 1)
            if self.mirrored:
                motion = motion @ [[-1, 0, 2 * x], [0, 1, 0], [0, 0, 1]]
            image = cv2.warpAffine(image, motion, image.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
        if self.blur:
            image = cv2.GaussianBlur(image, (0, 0), self.blur * float(np.sqrt(box[2:].prod())))
        return image

import sys

import cv2

from railsense.evaluation.carriage.scores import pictures, point_sets, trains

if __name__ == "__main__":
    cv2.setNumThreads(1)
    parts = {"points": point_sets, "pictures": pictures, "trains": trains}
    for name in sys.argv[1:] or parts:
        parts[name]()

# One vehicle that has passed a wayside line-scan camera.

std_msgs/Header header  # the stamp of the strip that held the vehicle's last line
uint32 position         # in its train, from 1
string type             # an enrolled type, or "unknown"
string view             # LRAB, LRBA, RLAB or RLBA; empty when the type is unknown
float64 score           # of the best reference, 0 to 1
uint32 train            # counts from 1 since the node started
uint32 length_px        # scan lines, without those of stops and roll-backs
string[] ties           # other references, as TYPE_VIEW, that fit as well: the views of a symmetric wagon
string reason           # why the type is unknown

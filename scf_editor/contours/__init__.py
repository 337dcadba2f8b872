"""From a photo and a mask to edges, fragments, keypoints and the curves that complete them."""

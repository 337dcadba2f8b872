"""What speed.py measures, and the marks that it ranks the gaps by."""

from typing import NamedTuple

SIZES = ("small", "large")
MOST_SECONDS = {"small": 1, "large": 5}
MOST_MEGABYTES = {"small": 600, "large": 1500}
MOST_STALL = 0.05


class Peer(NamedTuple):
    """A `function` of speed_peers.py that needs `module`. It may do only a `share` of the work, and be scaled up."""

    name: str
    function: str
    module: str = "cv2"
    sizes: tuple[str, ...] = SIZES
    share: float = 1


class Case(NamedTuple):
    """A feature. Its name is also its name in speed_functions.py and speed_window.py.

    Attributes
    ----------
    inputs : the small one and any large one, in words. speed_inputs.py writes them.
    command : the arguments of `scf-editor`, in the folder of one size's inputs.
    function, window : whether it has that route.
    uncompiled : whether the command starts with an empty cache of kernels.
    """

    inputs: tuple[str, ...]
    command: str = ""
    peers: tuple[Peer, ...] = ()
    function: bool = True
    window: bool = True
    large_options: str = ""
    most_seconds: float | None = None
    uncompiled: bool = False


PHOTOS = ("a photo of 0.15 MP", "a photo of 24 MP")
SMALL = SIZES[:1]
PATCHMATCH = Peer("PyPatchMatch", "pypatchmatch", "patchmatch")

CASES = {
    "field": Case(
        ("2 keypoints at 256²", "200 keypoints at 1024²"),
        "field scene.yml -o out/field.png",
        (Peer("Algorithm 1 in NumPy", "algorithm_1", "numpy", SMALL, 1 / 16),),
    ),
    "complete": Case(PHOTOS, "complete photo.jpg -o out/curves.json"),
    "complete_spots": Case(
        ("a wire and 10 spots in 0.15 MP", "a wire and 100 spots in 24 MP"),
        "complete photo.jpg --mask spots.png -o out/curves.json",
    ),
    "complete_drawing": Case(
        ("a dashed drawing of 600 px", "a dashed drawing of 6,000 px"), "complete drawing.png -o out/curves.json"
    ),
    "inpaint": Case(
        PHOTOS,
        "inpaint photo.jpg -o out/filled.jpg",
        (PATCHMATCH, Peer("Resynthesizer", "resynthesizer", "resynthesizer", SMALL)),
    ),
    "edges": Case(
        ("0.15 MP under noise of 39%", "a photo of 24 MP"),
        "edges edges.png -o out/edges.png",
        (Peer("Canny", "canny"),),
    ),
    "group": Case(
        ("500 segments", "5,000 segments"),
        "group segments.json -o out/groups.json",
        (Peer("average linkage", "linkage", "scipy"),),
    ),
    "group_photo": Case(PHOTOS, "group photo.jpg -o out/groups.json"),
    "learn": Case(
        ("30 drawings; in the window, 500 segments", "298 drawings; in the window, 5,000 segments"),
        "learn lessons -o out/weights.json",
    ),
    "sketch": Case(PHOTOS, "sketch photo.jpg -o out/sketch.svg"),
    "classify": Case(
        ("a photo, by 10 classes of 32 sketches", "a photo, by 40 classes of 80 sketches"),
        "classify object.jpg --sketches sketches",
    ),
    "stimulus": Case(
        ("212 Gabor patches at 1024²", "4,012 Gabor patches at 4096²"),
        "stimulus gabor_path -o out/stimulus.png",
        (Peer("stimupy", "stimupy", "stimupy", SMALL),),
        large_options="--width 4096 --height 4096 --distractors 4000",
    ),
    "stimulus_set": Case(("10 Gabor displays", "100 Gabor displays"), "stimulus --conditions table.csv -o out/set"),
    "open_image": Case(PHOTOS),
    "save_image": Case(
        tuple(f"{photo} as PNG; the command opens it too" for photo in PHOTOS),
        "inpaint photo.jpg --mask empty.png -o out/copy.png",
        (Peer("OpenCV", "imwrite"),),
    ),
    "save_layers": Case(
        tuple(f"{photo}, filled and saved as PSD" for photo in PHOTOS),
        "inpaint photo.jpg -o out/layers.psd",
        function=False,
    ),
    "open_project": Case(
        tuple(f"{photo} with a mask; the command traces its curves too" for photo in PHOTOS),
        "field project.scf -o out/curves.json",
    ),
    "save_project": Case(PHOTOS),
    "batch": Case(
        ("4 photos to fill", "40 photos to fill"), "inpaint photos -o out/filled", function=False, window=False
    ),
    "launch": Case(("to the first page",), function=False, most_seconds=1.5),
    "help": Case(("--help",), "--help", function=False, window=False, most_seconds=0.3),
    "first_use": Case(
        ("a fill with nothing compiled",),
        "inpaint photo.jpg -o out/filled.jpg",
        function=False,
        window=False,
        most_seconds=10,
        uncompiled=True,
    ),
}

"""Loading and running checkpoints of the published layouts, made here with random weights."""

import multiprocessing
import os
import subprocess
import sys
import zipfile
from pathlib import Path
from unittest import mock

import cv2
import numpy as np
import pytest
from test_neural_fills import HOLE, PHOTO, level

import scf_editor as scf
from scf_editor.cli import main
from scf_editor.files.checkpoints import checkpoint_kind, open_network
from scf_editor.neural.network import Kind
from scf_editor.progress import Cancelled

torch = pytest.importorskip("torch")
nn = torch.nn
pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit.*deprecated")

RGB = np.random.default_rng(0).random((32, 40, 3), np.float32)
GAP, LINES = HOLE[8:40, 10:50], RGB[..., 0] > 0.8


class Residual(nn.Module):
    def __init__(self, layers):
        super().__init__()
        self.conv_block = nn.Sequential(*layers)

    def forward(self, x):
        return x + self.conv_block(x)


def generator(edges):
    """The layout of EdgeConnect's generators in torch's own modules, up to the last function."""
    wrap = nn.utils.spectral_norm if edges else lambda layer: layer

    def stage(layer, pad=0):
        return [nn.ReflectionPad2d(pad)] * bool(pad) + [wrap(layer), nn.InstanceNorm2d(layer.out_channels), nn.ReLU()]

    def block():
        first, second = (nn.Conv2d(256, 256, 3, dilation=reach, bias=not edges) for reach in (2, 1))
        return Residual(stage(first, 2) + stage(second, 1)[:-1])

    down = [layer for width in (64, 128) for layer in stage(nn.Conv2d(width, 2 * width, 4, 2, 1))]
    up = [layer for width in (128, 64) for layer in stage(nn.ConvTranspose2d(2 * width, width, 4, 2, 1))]
    model = nn.Sequential()
    model.encoder = nn.Sequential(*stage(nn.Conv2d(3 if edges else 4, 64, 7), 3), *down)
    model.middle = nn.Sequential(*(block() for _ in range(8)))
    model.decoder = nn.Sequential(*up, nn.ReflectionPad2d(3), nn.Conv2d(64, 1 if edges else 3, 7))
    model(torch.rand(1, 3 if edges else 4, 16, 16))  # a step of training sets the vectors of spectral norm
    return model.eval().requires_grad_(False)


class Lama(nn.Module):
    def __init__(self, gain=1.0):
        super().__init__()
        self.down, self.up, self.gain = nn.Conv2d(4, 6, 24, 8, 8), nn.ConvTranspose2d(6, 3, 8, 8), gain

    def forward(self, image, mask):
        painted = self.up(4 * self.down(torch.cat([image * (1 - mask), mask], 1))).sigmoid()
        return self.gain * (mask * painted + (1 - mask) * image)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """Each model by its file's name, in the working folder."""
    torch.manual_seed(0)
    made = {"paint.pth": generator(False), "edge.pth": generator(True), "lama.pt": Lama()}
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("models"))
        for name in ("paint.pth", "edge.pth"):
            torch.save({"iteration": 7, "generator": made[name].state_dict()}, name)
        torch.jit.trace(made["lama.pt"], (torch.rand(1, 3, 64, 64), torch.rand(1, 1, 64, 64))).save("lama.pt")
        cv2.imwrite("a.png", PHOTO[..., ::-1])
        cv2.imwrite("a.mask.png", HOLE * np.uint8(255))
        yield made


def assert_runs_like(models, paint, edge):
    def through(name, *planes):
        return models[name](torch.tensor(np.dstack(planes), dtype=torch.float32).permute(2, 0, 1)[None])[0]

    network = open_network(paint, edge)
    painted = (through("paint.pth", np.where(GAP[..., None], 1, RGB), LINES).tanh() + 1) / 2
    np.testing.assert_allclose(network.paint(RGB, GAP, LINES)[GAP], painted.permute(1, 2, 0).numpy()[GAP], atol=1e-4)
    guessed = through("edge.pth", np.where(GAP, 1, RGB[..., 1]), LINES & ~GAP, GAP).sigmoid()
    np.testing.assert_allclose(network.guess_edges(RGB[..., 1], GAP, LINES), guessed[0], atol=1e-4)


def test_both_generators_compute_what_torchs_modules_do(models):
    assert [checkpoint_kind(name) for name in models] == [Kind.INPAINTING, Kind.EDGES, Kind.PROGRAM]
    assert_runs_like(models, "paint.pth", "edge.pth")


def test_old_checkpoints_from_several_gpus_load(models):
    paint, edge = (nn.DataParallel(models[name]).state_dict() for name in ("paint.pth", "edge.pth"))
    # Before 1.0, spectral norm saved the scaled weights instead of a second vector.
    for name in [name for name in edge if name.endswith("_v")]:
        del edge[name]
        edge[name[:-2]] = models["edge.pth"].get_submodule(name[len("module.") : -len(".weight_v")]).weight.detach()
    with mock.patch("torch.serialization.location_tag", return_value="cuda:1"):
        torch.save({"iteration": 7, "generator": paint}, "old paint.pth", _use_new_zipfile_serialization=False)
        torch.save(edge, "old edge.pth", _use_new_zipfile_serialization=False)
    assert b"cuda:1" in Path("old paint.pth").read_bytes()[:2000]
    assert_runs_like(models, "old paint.pth", "old edge.pth")


@pytest.mark.parametrize("name", ["paint.pth", "lama.pt"])
def test_moving_a_guide_changes_what_the_network_paints(models, name):
    network = open_network(name)
    first, second = (scf.inpaint(PHOTO, HOLE, guides=level(y), model=network).astype(int) for y in (36, 28))
    assert np.abs(first - second)[42:50, 30:62].mean() > 1  # away from both guides
    np.testing.assert_array_equal(first[~HOLE], PHOTO[~HOLE])


@pytest.mark.parametrize(
    ("name", "edge", "said"),
    [("paint.pth", None, "along 1 guide"), ("paint.pth", "edge.pth", "guessed edges"), ("lama.pt", None, "a program")],
)
def test_the_command_saves_what_the_function_gives(models, capfd, name, edge, said):
    assert (
        main(["inpaint", "a.png", "-o", "out.png", "--model", name, *(["--edge-generator", edge] if edge else [])]) == 0
    )
    out, err = capfd.readouterr()
    assert said in out and not err
    wanted = scf.inpaint(
        PHOTO, HOLE, guides="guessed" if edge else "auto", model=open_network(name, edge) if edge else name
    )
    np.testing.assert_array_equal(cv2.imread("out.png")[..., ::-1], wanted)


class Payload:
    def __reduce__(self):
        return os.mkdir, ("it ran",)


class OneInput(nn.Module):
    def forward(self, image):
        return image


class Grey(nn.Module):
    def forward(self, image, mask):
        return mask


class Failing(nn.Module):
    def forward(self, image, mask):
        return image.view(7, 11)


def copied(source, change=lambda data: data):
    return lambda path: path.write_bytes(change(Path(source).read_bytes()))


def saved(content, **options):
    return lambda path: torch.save(content, path, **options)


def scripted(model):
    return lambda path: torch.jit.script(model).save(str(path))


def cut_legacy(size):
    def make(path):
        torch.save({"encoder.1.weight": torch.zeros(9999)}, path, _use_new_zipfile_serialization=False)
        os.truncate(path, size)

    return make


FIRST = "encoder.1.weight"
WRONG_FILES = {
    "missing.pth": (lambda path: None, "no such file"),
    "folder.pth": (Path.mkdir, "directory|denied"),
    "empty.pth": (Path.touch, "is empty"),
    "photo.pth": (copied("a.png"), "not a PyTorch checkpoint"),
    "page.pth": (lambda path: path.write_text("<!DOCTYPE html><HTML>Quota exceeded"), "a web page"),
    "pointer.pt": (lambda path: path.write_text("version https://git-lfs.github.com/spec/v1"), "Git LFS pointer"),
    "archive.zip": (lambda path: zipfile.ZipFile(path, "w").writestr("best.ckpt", "x"), "a zip archive"),
    "cut.pth": (copied("paint.pth", lambda data: data[:99_999]), "cut short"),
    "cut.pt": (copied("lama.pt", lambda data: data[:-99]), "cut short"),
    "flipped.pt": (copied("lama.pt", lambda data: data[:9000] + bytes([data[9000] ^ 1]) + data[9001:]), "damaged"),
    "cut in its names.pth": (cut_legacy(160), "cut short"),
    "cut in its tensors.pth": (cut_legacy(9000), "cut short"),
    "edges.pth": (saved({"generator": {f"{FIRST}_orig": torch.zeros(1)}}), "edge generator, which draws edges"),
    "critic.pth": (saved({"discriminator": {"conv1.0.weight_orig": torch.zeros(1)}}), "a discriminator"),
    "best.ckpt": (saved({"state_dict": {"generator.model.1.weight": torch.zeros(1)}}), "training checkpoint of LaMa"),
    "other.pth": (saved(nn.Linear(2, 2).state_dict()), "some other network"),
    "shape.pth": (saved({FIRST: torch.zeros(64, 5, 7, 7)}), "is 64 x 5 x 7 x 7, not 64 x 4 x 7 x 7"),
    "part.pth": (saved({FIRST: torch.zeros(64, 4, 7, 7)}), "encoder.4.weight is missing"),
    "more.pth": (saved({FIRST: torch.zeros(1), "middle.8.weight": torch.zeros(1)}), "has no 'middle.8.weight'"),
    "nan.pth": (saved({FIRST: torch.full((64, 4, 7, 7), torch.nan)}), "NaN"),
    "code.pth": (saved({FIRST: Payload()}), "could run code"),
    "old code.pt": (saved({FIRST: Payload()}, _use_new_zipfile_serialization=False), "could run code"),
    "disguised.pth": (copied("lama.pt"), "a TorchScript program, not plain weights"),
    "one input.pt": (scripted(OneInput()), "not LaMa"),
    "grey.pt": (scripted(Grey()), "not LaMa"),
    "bytes.pt": (scripted(Lama(255.0)), "not 0 to 1"),
    "failing.pt": (scripted(Failing()), "the network failed .*shape"),
}


@pytest.mark.parametrize("name", WRONG_FILES)
def test_a_wrong_file_is_told_for_what_it_is(models, name):
    make, message = WRONG_FILES[name]
    make(Path(name))
    with pytest.raises(scf.InputError, match=rf"^{name}: .*({message}).*\Z"):
        scf.inpaint(PHOTO, HOLE, guides=None, model=name)
    assert not Path("it ran").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--edge-generator edge.pth", "needs --model"),
        ("--model paint.pth --edge-generator paint.pth", "not an edge generator"),
        ("--model lama.pt --edge-generator edge.pth", "LaMa takes no edges"),
        ("--model paint.pth --edge-generator edge.pth --guides none", "leave out --guides"),
        ("--model lama.pt --device abacus", "cannot use the device 'abacus'"),
    ],
)
def test_options_that_do_not_go_together_are_refused(models, capfd, options, message):
    assert main(f"inpaint a.png -o never.png {options}".split()) == 1
    (line,) = capfd.readouterr().err.splitlines()
    assert message in line and not Path("never.png").exists()


def test_a_child_process_gives_the_same_fill_and_is_replaced_after_a_cancel(models):
    def children():
        return [child for child in multiprocessing.active_children() if child not in others]

    def cancel(share):
        if share > 0.3:
            raise Cancelled

    others = multiprocessing.active_children()
    with open_network("paint.pth", isolated=True) as network:
        (first,) = children()
        scf.inpaint(PHOTO, HOLE, guides=None, model=network)
        assert children() == [first]
        with pytest.raises(Cancelled):
            scf.inpaint(PHOTO, HOLE, guides=level(30), model=network, progress=cancel)
        first.join(30)
        assert first.exitcode
        filled = scf.inpaint(PHOTO, HOLE, guides=level(30), model=network)
        np.testing.assert_array_equal(filled, scf.inpaint(PHOTO, HOLE, guides=level(30), model="paint.pth"))
        (second,) = children()
        with pytest.raises(scf.InputError, match="process has ended"):
            network.paint(RGB, GAP, LINES, lambda share: second.kill() or second.join())


def test_torch_is_not_imported_until_it_is_needed_and_its_extra_is_named(models):
    torch.save({FIRST: torch.zeros(1)}, "small.pth")
    script = """
import sys, pytest, scf_editor as scf, scf_editor.cli.inpaint, scf_editor.fields.fitting, scf_editor.neural
from scf_editor.files.checkpoints import checkpoint_kind, open_network
checkpoint_kind("paint.pth"), checkpoint_kind("lama.pt")
pytest.raises(scf.InputError, open_network, "small.pth", isolated=True).match("small.pth: .*is 1, not 64")
assert "torch" not in sys.modules
sys.modules["torch"] = None
for use in (lambda: scf_editor.neural.FieldLayer, lambda: scf.inpaint([[0.0]], [[0]], model="paint.pth")):
    pytest.raises(scf.InputError, use).match("the torch extra")
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=120)

"""Downloads are tested against a server on the loopback address, with files made here."""

import gzip
import hashlib
import io
import socket
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

import numerics
from training import load_images
from training.data.datasets import PAPERS_MNIST
from training.data.downloads import CACHE_VARIABLE, SOURCES

IMAGES, LABELS = SOURCES["mnist"]["sha256"]
(ARCHIVE,) = SOURCES["cifar10"]["sha256"]


def mnist_files(x, y):
    """The official format, with these images at the paper's indices, and blank sevens elsewhere."""
    images, labels = np.zeros((60000, *x.shape[2:]), np.uint8), np.full(60000, 7, np.uint8)
    images[SOURCES["mnist"]["indices"]], labels[SOURCES["mnist"]["indices"]] = x[:, 0], y < 0
    return {
        name: gzip.compress(np.array([0x800 + a.ndim, *a.shape], ">u4").tobytes() + a.tobytes(), 1)
        for name, a in ((IMAGES, images), (LABELS, labels))
    }


@pytest.fixture(scope="module")
def mnist():
    rng = np.random.default_rng(0)
    x, y = rng.integers(0, 256, (128, 1, 2, 3), dtype=np.uint8), rng.choice([-1, 1], 128)
    return mnist_files(x, y), numerics.preprocess(x, "mnist"), y


@pytest.fixture(scope="module")
def cifar():
    records = np.zeros((900, 3073), np.uint8)
    records[:, 0] = np.tile([5, 3, 1], 300)
    records[:, 1::100] = np.random.default_rng(0).integers(0, 256, (900, 31))
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1) as archive:
        for number, content in ((2, b"another batch"), (1, records.tobytes())):
            member = tarfile.TarInfo(f"cifar-10-batches-bin/data_batch_{number}.bin")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    kept = records[:768][records[:768, 0] != 3, 1:].reshape(512, 3, 32, 32)
    return {ARCHIVE: packed.getvalue()}, numerics.preprocess(kept, "cifar10"), np.tile([-1, 1], 256)


@pytest.fixture(autouse=True)
def _no_official_addresses(monkeypatch, tmp_path):
    monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for source in SOURCES.values():
        monkeypatch.setitem(source, "mirrors", [])


@pytest.fixture
def serve(monkeypatch):
    """Point a data set at mirrors named for how they behave, and return the list of requests that they get."""
    served, requests = {}, []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            _, mirror, name = self.path.split("/")
            whole = served[name]
            body = {"corrupt": whole[:-1] + b"!", "truncated": whole[:50], "cut-off": whole[:50]}.get(mirror, whole)
            self.send_response(404 if mirror == "missing" else 200)
            self.send_header("Content-Length", str(len(whole if mirror == "cut-off" else body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    def point(task, files, *mirrors):
        served.update(files)
        monkeypatch.setitem(SOURCES[task], "sha256", {n: hashlib.sha256(f).hexdigest() for n, f in files.items()})
        monkeypatch.setitem(SOURCES[task], "mirrors", [f"http://127.0.0.1:{server.server_port}/{m}/" for m in mirrors])
        return requests

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield point
        server.shutdown()


def assert_loads(source, expected, **options):
    images = load_images(source, **options)
    np.testing.assert_array_equal(images.x, expected[1])
    np.testing.assert_array_equal(images.y, expected[2])


def write(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)


def test_each_data_set_is_downloaded_once(serve, mnist, cifar, capfd):
    serve("mnist", mnist[0], "good")
    requests = serve("cifar10", cifar[0], "good")
    for _ in range(2):
        assert_loads("mnist", mnist)
        assert_loads("CIFAR10", cifar)
    assert len(requests) == 3
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("fault", ["corrupt", "truncated", "cut-off", "missing"])
def test_a_bad_download_is_not_kept_and_the_next_mirror_is_tried(serve, mnist, tmp_path, fault):
    serve("mnist", mnist[0], fault)
    with pytest.raises(OSError, match="wrong checksum" if fault in ("corrupt", "truncated") else "failed with"):
        load_images("mnist")
    assert not list((tmp_path / "cache").iterdir())
    serve("mnist", mnist[0], fault, "good")
    assert_loads("mnist", mnist)


@pytest.mark.parametrize("proxy", ["http://", "http://[", "socks9://127.0.0.1:1"])
def test_a_malformed_proxy_is_not_blamed_on_the_checksum(serve, mnist, monkeypatch, proxy):
    requests = serve("mnist", mnist[0], "good")
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", proxy)
    with pytest.raises(OSError, match="failed with") as refusal:
        load_images("mnist")
    assert "checksum" not in str(refusal.value)
    assert not requests


def test_a_damaged_cache_is_fetched_again(serve, mnist, tmp_path):
    write(tmp_path / "cache", mnist[0] | {LABELS: b"damaged"})
    requests = serve("mnist", mnist[0], "good")
    assert_loads("mnist", mnist)
    assert requests == [f"/good/{LABELS}"]


def test_offline_the_error_names_the_other_choices(monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setitem(SOURCES["mnist"], "mirrors", [f"http://127.0.0.1:{closed.getsockname()[1]}/"])
        with pytest.raises(OSError, match=r"folder.*\.npz.*digits"):
            load_images("mnist")


def test_folders_packed_and_unpacked(tmp_path, mnist, cifar):
    write(tmp_path / "both", mnist[0] | cifar[0])
    assert_loads(tmp_path / "both", mnist)
    assert_loads(tmp_path / "both", cifar, prefer="cifar10")
    unpacked = {name[:-3].replace("-idx", ".idx"): gzip.decompress(file) for name, file in mnist[0].items()}
    write(tmp_path / "m" / "MNIST" / "raw", unpacked)
    assert_loads(str(tmp_path / "m"), mnist, prefer="cifar10")
    with tarfile.open(tmp_path / "both" / ARCHIVE) as archive:
        batch = archive.extractfile("cifar-10-batches-bin/data_batch_1.bin").read()
    write(tmp_path / "c" / "cifar-10-batches-bin", {"data_batch_1.bin": batch})
    assert_loads(tmp_path / "c", cifar)


def test_the_papers_subset_is_recognised_from_either_source(tmp_path, image_file):
    with np.load(image_file("mnist01_paper.npz")) as paper:
        write(tmp_path, mnist_files(paper["x"], paper["y"]))
    assert load_images(tmp_path).digest == load_images(image_file("mnist01_paper.npz")).digest == PAPERS_MNIST


def test_bad_folders_name_the_cause(tmp_path, mnist, cifar):
    short = gzip.compress(gzip.decompress(mnist[0][IMAGES])[:-1], 1)
    cases = {
        "neither": {},
        "must hold both": {IMAGES: mnist[0][IMAGES]},
        "damaged": mnist[0] | {IMAGES: mnist[0][IMAGES][:99]},
        "whole IDX": mnist[0] | {IMAGES: short},
        "is damaged": {ARCHIVE: cifar[0][ARCHIVE][:5000]},
        "inside a record": {"data_batch_1.bin": bytes(5000)},
        "first batch": {"data_batch_1.bin": bytes(3073)},
        "pickles": {"data_batch_1": b""},
    }
    for number, (message, files) in enumerate(cases.items()):
        write(tmp_path / str(number), files)
        with pytest.raises(ValueError, match=message):
            load_images(tmp_path / str(number))


def test_npz_files_as_users_save_them(tmp_path):
    x = np.random.default_rng(0).integers(0, 256, (4, 1, 5, 6))
    expected = None, numerics.preprocess(x, "mnist"), [1, -1, -1, 1]
    for arrays in (
        {"x": x.astype(np.uint8), "y": [1, -1, -1, 1]},
        {"X": x[:, 0].astype(np.float32), "Y": [[1], [0], [0], [1]], "notes": [0]},
        {"x": x, "y": ["dog", "cat", "cat", "dog"]},
    ):
        np.savez(tmp_path / "a.npz", **arrays)
        assert_loads(tmp_path / "a.npz", expected)
    np.savez(tmp_path / "a.npz", x=expected[1], y=expected[2])
    assert_loads(tmp_path / "a.npz", expected)
    assert "used as given" in load_images(tmp_path / "a.npz").description


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"images": np.ones((2, 3, 3))}, "holds .'images'"),
        ({"x": np.ones((2, 9)), "y": [0, 1]}, "height, width"),
        ({"x": np.ones((2, 8, 8, 3)), "y": [0, 1]}, "channels last"),
        ({"x": np.ones((3, 2, 2)), "y": [0, 1, 2]}, "3 distinct"),
        ({"x": np.array([{}, {}]), "y": [0, 1]}, "allow_pickle"),
    ],
)
def test_bad_npz_files_name_the_cause(tmp_path, arrays, message):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(ValueError, match=message):
        load_images(tmp_path / "a.npz")


def test_a_missing_or_cut_file(tmp_path):
    with pytest.raises(ValueError, match=r"does not exist.*digits"):
        load_images(tmp_path / "a.npz")
    (tmp_path / "a.npz").write_bytes(b"PK\x03\x04")
    with pytest.raises(ValueError, match="not a whole"):
        load_images(tmp_path / "a.npz")


def test_digits_are_balanced_and_centred():
    images = load_images("digits")
    assert (images.x.shape, images.y.sum()) == ((128, 1, 8, 8), 0)
    np.testing.assert_allclose(images.x.mean(axis=(2, 3)), 0, atol=1e-14)
    # The middle of a 0 is blank, and the middle of a 1 is not.
    assert images.x[images.y > 0, 0, 4, 4].mean() < 0 < images.x[images.y < 0, 0, 4, 4].mean()

"""Image preprocessing on one thread, beside OpenCV, `torch.compile`, a C loop and torchvision.

Every result is checked. Reaxis and the C loop write into an array that they are given; OpenCV and
PyTorch return theirs.
"""

import ctypes
import os
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import inductor
import numpy as np
import torch
from PIL import Image
from torchvision import transforms
from turns import ratio, take_turns, timed

import reaxis
import reaxis.torch

MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
LETTERBOX = (
    "u8[480,640,4] slice(..., 2::-1) pad((80,80),(0,0),(0,0), value=114) permute(2,0,1) cast(f32) "
    "divide(255)"
)
CROP = (
    "u8[256,256,3] slice(16:240, 16:240) permute(2,0,1) cast(f32) divide(255) "
    f"normalize(mean={MEAN}, std={STD}, axis=0)"
)
Jobs = dict[str, Callable[[], Any]]


def compare(title: str, jobs: Jobs) -> None:
    """Prints how many times as long as the first each takes."""
    first, *others = (np.asarray(job()).squeeze().copy() for job in jobs.values())
    for other in others:
        np.testing.assert_allclose(other, first, atol=1e-5)
    contenders = [timed(job, 10) for job in jobs.values()]
    for _ in range(2):
        take_turns(contenders, 6)
        reaxis.wait()
    times = take_turns(contenders, 101)
    print(f"\n{title}")
    for label, taken in zip(jobs, times, strict=True):
        print(
            f"  {label:28} {1e6 * statistics.median(taken):8.0f} us {ratio(taken, times[0]):6.2f}x"
        )


def compile_loops() -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        library, source = Path(folder, "loops.so"), Path(__file__).with_name("image_loops.c")
        flags = ["-O3", "-march=native", "-shared", "-fPIC"]
        subprocess.run(
            [os.environ.get("CC", "clang-22"), *flags, source, "-o", library], check=True
        )
        return ctypes.CDLL(str(library))


def random_image(*shape: int) -> Any:
    return np.random.default_rng(1).integers(256, size=shape, dtype="u1")


def common_jobs(request: str, image: Any, loop: Any, in_pytorch: Callable[[Any], Any]) -> Jobs:
    plan, compiled = reaxis.Plan(request, backend="mlir"), torch.compile(in_pytorch, dynamic=False)
    scalar = torch.compile(in_pytorch, dynamic=False, options={"cpp.simdlen": 1})
    out, tensor = plan(image), torch.from_numpy(image)
    pointers = [ctypes.c_void_p(array.ctypes.data) for array in (image, out)]
    out[...] = 0
    loop(*pointers)
    np.testing.assert_array_equal(out, plan(image))
    return {
        "Reaxis": lambda: plan(image, out=out),
        "Reaxis, into a new array": lambda: plan(image),
        "a C loop": lambda: (loop(*pointers), out)[1],
        "torch.compile": lambda: compiled(tensor),
        "the same, without vectors": lambda: scalar(tensor),
    }


def letterbox(loops: ctypes.CDLL) -> None:
    def in_pytorch(x: Any) -> Any:
        planes = x[..., :3].flip(2).permute(2, 0, 1)
        return (torch.nn.functional.pad(planes, (0, 0, 80, 80), value=114) / 255).contiguous()

    image, how = random_image(480, 640, 4), cv2.dnn.Image2BlobParams()
    how.scalefactor, how.size, how.borderValue = (1 / 255,) * 3, (640, 640), (114,) * 3
    how.paddingmode = cv2.dnn.DNN_PMODE_LETTERBOX
    jobs = common_jobs(LETTERBOX, image, loops.letterbox, in_pytorch)
    jobs["OpenCV"] = lambda: cv2.dnn.blobFromImageWithParams(
        cv2.cvtColor(image, cv2.COLOR_BGRA2RGB), how
    )
    compare(LETTERBOX, jobs)


def crop(loops: ctypes.CDLL) -> None:
    mean, std = torch.tensor([MEAN, STD])[..., None, None]

    def in_pytorch(x: Any) -> Any:
        return ((x[16:240, 16:240].permute(2, 0, 1) / 255 - mean) / std).contiguous()

    image, how = random_image(256, 256, 3), cv2.dnn.Image2BlobParams()
    how.scalefactor, how.mean = [1 / (255 * each) for each in STD], [255 * each for each in MEAN]
    jobs = common_jobs(CROP, image, loops.crop, in_pytorch)
    jobs["OpenCV"] = lambda: cv2.dnn.blobFromImageWithParams(image[16:240, 16:240], how)
    compare(CROP, jobs)


def transform(title: str, image: Any) -> None:
    ours = reaxis.torch.ToNormalizedTensor(MEAN, STD)
    theirs = transforms.Compose([transforms.ToTensor(), transforms.Normalize(MEAN, STD)])
    jobs = {"ToNormalizedTensor": lambda: ours(image), "ToTensor, Normalize": lambda: theirs(image)}
    compare(title, jobs)


def main() -> None:
    inductor.allow_vectors()
    reaxis.configure(threads=1)
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    loops = compile_loops()
    letterbox(loops)
    crop(loops)
    for threads in 1, 2:
        torch.set_num_threads(threads)
        pixels = random_image(224, 224, 3)
        transform(f"A PIL image of 224x224, on {threads} threads", Image.fromarray(pixels))
        transform(f"An array of 224x224, on {threads} threads", pixels)


if __name__ == "__main__":
    main()

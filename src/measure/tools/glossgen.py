"""Times host calls by the same method as glossgen's kernel experiments. See docs/programs.md."""

from __future__ import annotations

import ctypes
import json
import os
from random import Random
from time import perf_counter
from typing import Callable

__all__ = ["time"]

# The kernel in hold.cuh, written in PTX so that timing needs no compiler.
_HOLD = b"""
.version 7.0
.target sm_50
.address_size 64
.visible .entry gg_hold(.param .u64 state) {
    .reg .pred waits, is_released;
    .reg .b32 released, word;
    .reg .b64 address, start, spent, first_cycle, cycles, limit;
    ld.param.u64 address, [state];
    mov.u64 start, %globaltimer;
    mov.u64 first_cycle, %clock64;
again:
    ld.volatile.u32 released, [address];
    mov.u64 spent, %globaltimer;
    mov.u64 cycles, %clock64;
    sub.u64 spent, spent, start;
    setp.ne.u32 is_released, released, 0;
    selp.u64 limit, 20000, 100000000, is_released;
    setp.lt.u64 waits, spent, limit;
    @waits bra again;
    selp.u32 word, 0, 1, is_released;
    st.volatile.u32 [address+4], word;
    sub.u64 cycles, cycles, first_cycle;
    mul.lo.u64 cycles, cycles, 1000;
    div.u64 cycles, cycles, spent;
    cvt.u32.u64 word, cycles;
    st.volatile.u32 [address+8], word;
    ret;
}
"""

_CLOCK_RATE = 13
_L2_CACHE_SIZE = 38
_DEVICE_MAPPED = 2


class _Hold(ctypes.Structure):
    _fields_ = (("released", ctypes.c_int), ("expired", ctypes.c_int), ("mhz", ctypes.c_int))


class _Stopwatch:
    def __init__(self, warm_cache: bool, stream: int, setup: Callable[[], object] | None) -> None:
        self.driver = ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
        self.stream = ctypes.c_void_p(stream)
        self.setup = setup
        # A separate generator, so that the program's random sequence is unaffected.
        self.pauses = Random()
        self.call("cuInit", 0)
        # PyTorch, Triton and CuPy all use the primary context.
        self.call("cuCtxSetCurrent", self.create("cuDevicePrimaryCtxRetain", 0))
        self.start = self.create("cuEventCreate", 0)
        self.stop = self.create("cuEventCreate", 0)
        self.module = self.create("cuModuleLoadData", _HOLD)
        self.kernel = self.create("cuModuleGetFunction", self.module, b"gg_hold")
        size = ctypes.c_size_t(ctypes.sizeof(_Hold))
        self.hold_address = self.create("cuMemHostAlloc", size, _DEVICE_MAPPED)
        self.hold = ctypes.cast(self.hold_address, ctypes.POINTER(_Hold)).contents
        self.l2_bytes = ctypes.c_size_t(self.attribute(_L2_CACHE_SIZE))
        self.l2_flush_buffer = None if warm_cache else self.create("cuMemAlloc_v2", self.l2_bytes)

    def call(self, function: str, *arguments: object) -> None:
        status = getattr(self.driver, function)(*arguments)
        if status != 0:
            name = ctypes.c_char_p()
            self.driver.cuGetErrorName(status, ctypes.byref(name))
            raise RuntimeError(f"timing failed with {(name.value or b'an unknown error').decode()}")

    def create(self, function: str, *arguments: object) -> ctypes.c_void_p:
        handle = ctypes.c_void_p()
        self.call(function, ctypes.byref(handle), *arguments)
        return handle

    def attribute(self, which: int) -> int:
        value = ctypes.c_int()
        self.call("cuDeviceGetAttribute", ctypes.byref(value), which, 0)
        return value.value

    def launch_hold(self) -> None:
        arguments = (ctypes.c_void_p * 1)(ctypes.addressof(self.hold_address))
        self.call("cuLaunchKernel", self.kernel, 1, 1, 1, 1, 1, 1, 0, self.stream, arguments, None)

    def pause_at_random(self) -> None:
        """Keeps the samples from synchronizing with a periodic stall of the GPU."""
        end = perf_counter() + self.pauses.uniform(0, 50e-6)
        while perf_counter() < end:
            pass

    def sample(self, work: Callable[[], object], is_held: bool) -> tuple[float, int, bool]:
        """Times one call. If `is_held`, the GPU starts only after the whole call has been queued."""
        if self.setup:
            self.setup()
        self.call("cuCtxSynchronize")
        self.pause_at_random()
        if self.l2_flush_buffer:
            self.call("cuMemsetD8Async", self.l2_flush_buffer, 0, self.l2_bytes, self.stream)
        self.hold.released = not is_held
        self.launch_hold()
        if not is_held:
            self.call("cuCtxSynchronize")
        self.call("cuEventRecord", self.start, self.stream)
        work()
        self.call("cuEventRecord", self.stop, self.stream)
        self.hold.released = True
        self.call("cuCtxSynchronize")
        milliseconds = ctypes.c_float()
        self.call("cuEventElapsedTime", ctypes.byref(milliseconds), self.start, self.stop)
        return milliseconds.value * 1000, self.hold.mhz, bool(self.hold.expired)

    def close(self) -> None:
        self.call("cuCtxSynchronize")
        self.call("cuEventDestroy_v2", self.start)
        self.call("cuEventDestroy_v2", self.stop)
        self.call("cuMemFreeHost", self.hold_address)
        self.call("cuModuleUnload", self.module)
        if self.l2_flush_buffer:
            self.call("cuMemFree_v2", self.l2_flush_buffer)


def time(
    name: object,
    work: Callable[[], object],
    *,
    warm_cache: bool = False,
    stream: int = 0,
    setup: Callable[[], object] | None = None,
) -> None:
    """Times the GPU work that `work` queues in `stream`, and reports the result in the row `name`.

    `setup` runs before each sample and is not timed.
    """
    # The first call compiles and autotunes kernels, which a profiler must not count.
    if setup:
        setup()
    work()
    watch = _Stopwatch(warm_cache, stream, setup)
    path = os.environ.get("GLOSSGEN_SAMPLES")
    if path is None:
        watch.sample(work, is_held=False)
        watch.launch_hold()
        watch.close()
        return
    _, _, blocks_host = watch.sample(work, is_held=True)
    began = perf_counter()
    while perf_counter() - began < 0.03:
        watch.sample(work, not blocks_host)
    samples: list[tuple[float, int, bool]] = []
    began = perf_counter()
    while len(samples) < 5 or perf_counter() - began < (2 if len(samples) < 100 else 0.1):
        samples.append(watch.sample(work, not blocks_host))
    timed_call = {
        "name": str(name),
        "warm_cache": warm_cache,
        "blocks_host": blocks_host,
        "top_mhz": watch.attribute(_CLOCK_RATE) / 1000,
        "samples": samples,
    }
    watch.close()
    with open(path, "a", encoding="utf-8") as file:
        print(json.dumps(timed_call), file=file)

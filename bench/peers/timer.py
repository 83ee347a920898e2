"""Marks the section of a peer's run that counts towards its time, in which bench enforces -peer-timeout-ratio."""

import time


def start_timer() -> float:
    print("timer: start", flush=True)
    return time.perf_counter()


def stop_timer() -> float:
    print("timer: stop", flush=True)
    return time.perf_counter()

KERNEL_SETS: tuple[str, ...]
KERNEL_SET: str

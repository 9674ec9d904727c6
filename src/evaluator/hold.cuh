// What the host and the hold kernel share. `Hold` in measure/sampling.rs mirrors it.
struct gg_hold_state { int gg_released, gg_expired, gg_mhz; };

// Waits until the host has queued what is to be timed, so that its delays are not part of the time.
// It gives up after 0.1 s, since a call can block the host. It lasts at least 20 us, in which it
// measures the SM's clock.
extern "C" __global__ void gg_hold(volatile gg_hold_state *gg_state) {
    unsigned long long gg_start, gg_now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(gg_start));
    long long gg_first_cycle = clock64(), gg_cycles;
    int gg_released;
    do {
        gg_released = gg_state->gg_released;
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(gg_now));
        gg_cycles = clock64() - gg_first_cycle;
    } while (gg_now - gg_start < (gg_released ? 20000 : 100000000));
    gg_state->gg_expired = !gg_released;
    gg_state->gg_mhz = gg_cycles * 1000 / (gg_now - gg_start);
}

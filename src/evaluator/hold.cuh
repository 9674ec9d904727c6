// The state shared by the host and the hold kernel. Mirrored by `Hold` in measure/sampling.rs.
struct gg_hold_state { int gg_released, gg_expired, gg_mhz; };

// Spins until the host has queued the timed work, so that host delays are not timed. Times out
// after 0.1 s, because a call can block the host. Runs for at least 20 us, during which it measures
// the SM clock.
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

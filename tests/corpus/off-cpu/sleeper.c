/* Sleeps 3 times for 200 ms and 60 times for 1 ms, and prints the measured times. x86-64 only. */
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>

/* Inline, since the C library has no frame pointer and would hide the caller. */
#define SLEEP(ns) \
    long result = SYS_nanosleep; \
    __asm__ volatile("syscall" \
                     : "+a"(result) \
                     : "D"(&(struct timespec){0, ns}), "S"(0L) \
                     : "rcx", "r11", "memory")

static void long_wait(void)
{
    SLEEP(200000000);
}

static void short_wait(void)
{
    SLEEP(1000000);
}

static void compute(void)
{
    for (volatile long i = 0; i < 30000000; i++) {
    }
}

static void measure(const char *name, void (*function)(void), int call_count)
{
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    while (call_count--)
        function();
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%s\t%ld\n", name,
           (end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec);
}

int main(void)
{
    puts("function\tnanoseconds");
    measure("long_wait", long_wait, 3);
    measure("short_wait", short_wait, 60);
    measure("compute", compute, 1);
}

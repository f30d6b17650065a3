package io.fluxstreams.benchmarks;

/** One thing that the benchmark measures, in a way of its own. {@link BenchCommand} lists them. */
interface Workload {
    /** What {@code --workload} calls it. */
    String name();

    /** Measures, gives each result to {@link Bench#report}, and removes the topics that it made. */
    void run(Bench bench) throws Exception;
}

package io.fluxstreams.internal.plan;

/** One stage for one partition number. Stage numbers change with the topology, so they never name stored data. */
public record TaskId(int stage, int partition) implements Comparable<TaskId> {
    @Override
    public int compareTo(TaskId other) {
        return stage != other.stage ? Integer.compare(stage, other.stage) : Integer.compare(partition, other.partition);
    }

    @Override
    public String toString() {
        return stage + "_" + partition;
    }
}

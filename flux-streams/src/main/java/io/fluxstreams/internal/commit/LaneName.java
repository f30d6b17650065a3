package io.fluxstreams.internal.commit;

import io.fluxstreams.internal.config.EngineConfig;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;

/** Tells one of an instance's committers from the others, counting from 1. */
public record LaneName(int number) {
    /** As many as the most workers can need. */
    private static final int MAX_NUMBER = 256;

    /** What its clients, its thread, its transactional ids and its file add to those of the first. */
    public String suffix() {
        return number == 1 ? "" : "-" + number;
    }

    /** The highest number of a lane that an earlier run has left with aborts to repeat; 0 if there is none. */
    public static int lastWithMissedAborts(EngineConfig config) {
        return IntStream.rangeClosed(1, MAX_NUMBER)
                .filter(number -> Files.exists(new LaneName(number).missedAborts(config)))
                .max()
                .orElse(0);
    }

    Path missedAborts(EngineConfig config) {
        return config.stateDir().resolve(config.applicationId()).resolve("missed-aborts" + suffix());
    }
}

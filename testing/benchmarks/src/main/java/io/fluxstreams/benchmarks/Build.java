package io.fluxstreams.benchmarks;

import io.fluxstreams.error.FluxStreamsException;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Runs a {@link Contender} on another build of the library. The jobs, and the libraries that Flux Streams depends on,
 * are still those of this build.
 */
final class Build {
    private static final List<String> MODULES = List.of("flux-streams", "flux-state", "flux-query");
    private static final String JARS = "bench.jars";

    private Build() {}

    /** The library's jars in a checkout that has been built, with that of {@code flux-streams} first. */
    static List<Path> jarsIn(Path checkout) {
        return MODULES.stream().map(module -> jarOf(checkout, module)).toList();
    }

    /** The JVM flag that makes {@link #main} put these jars before the class path. */
    static String flagFor(List<Path> jars) {
        return "-D" + JARS + "="
                + String.join(
                        File.pathSeparator, jars.stream().map(Path::toString).toList());
    }

    public static void main(String[] args) throws IOException, ReflectiveOperationException {
        List<URL> urls = new ArrayList<>();
        String path = System.getProperty(JARS) + File.pathSeparator + System.getProperty("java.class.path");
        for (String entry : path.split(File.pathSeparator, -1)) {
            if (!entry.isEmpty()) {
                urls.add(Path.of(entry).toUri().toURL());
            }
        }
        ClassLoader loader = new URLClassLoader(urls.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
        Thread.currentThread().setContextClassLoader(loader);
        var main = loader.loadClass(Contender.class.getName()).getMethod("main", String[].class);
        main.setAccessible(true);
        main.invoke(null, (Object) args);
    }

    private static Path jarOf(Path checkout, String module) {
        Path target = checkout.resolve(module).resolve("target").toAbsolutePath();
        File[] jars = target.toFile().listFiles((dir, name) -> name.matches(module + "-[\\d.]+(-SNAPSHOT)?\\.jar"));
        if (jars == null || jars.length != 1) {
            throw new FluxStreamsException(target + " must hold exactly one jar of " + module
                    + ". Run mvn -DskipTests clean package in " + checkout + ".");
        }
        return jars[0].toPath();
    }
}

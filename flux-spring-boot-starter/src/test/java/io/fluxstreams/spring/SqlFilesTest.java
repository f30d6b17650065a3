package io.fluxstreams.spring;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.TestDriver;
import io.fluxstreams.Topology;
import io.fluxstreams.sql.Sql;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

class SqlFilesTest {
    @TempDir
    Path classes;

    @Test
    void filesOnTheClassPathAreTheApplication() throws IOException {
        write("2-counts.sql", "CREATE TABLE counts AS SELECT word, COUNT(*) AS n FROM words GROUP BY word");
        write("1-words.sql", "CREATE STREAM words (word STRING) WITH (FORMAT = 'JSON');");

        runner().withUserConfiguration(TestDriverConfiguration.class).run(context -> {
            Sql sql = context.getBean(Sql.class);
            context.getBean(TestDriver.class)
                    .input(sql.topic("words", Void.class, String.class))
                    .send(null, "be")
                    .send(null, "be");

            assertThat(sql.query(context.getBean(FluxStreams.class), Long.class, "SELECT n FROM counts")
                            .toIterable())
                    .containsExactly(2L);
        });
    }

    @Test
    void aMistakeNamesItsFileAndLine() throws IOException {
        write("shop.sql", "-- A comment.\nCREATE STREAM copy AS SELECT * FROM nowhere");

        runner().run(context -> assertThat(context)
                .getFailure()
                .hasMessageContaining("In shop.sql, line 2, column 37: There is no stream or table NOWHERE."));
    }

    @Test
    void withoutFilesOrWithoutTheModuleNothingRuns() throws IOException {
        runner().run(context -> assertThat(context).hasNotFailed().doesNotHaveBean(Topology.class));
        runner().withClassLoader(new FilteredClassLoader(Sql.class))
                .run(context -> assertThat(context).hasNotFailed().doesNotHaveBean(Topology.class));
    }

    private void write(String name, String text) throws IOException {
        Files.writeString(Files.createDirectories(classes.resolve("flux-sql")).resolve(name), text);
    }

    private ApplicationContextRunner runner() throws IOException {
        return new ApplicationContextRunner()
                .withClassLoader(new URLClassLoader(
                        new URL[] {classes.toUri().toURL()}, getClass().getClassLoader()))
                .withPropertyValues("spring.application.name=words", "flux-streams.bootstrap-servers=localhost:9092")
                .withConfiguration(
                        AutoConfigurations.of(SqlAutoConfiguration.class, FluxStreamsAutoConfiguration.class));
    }
}

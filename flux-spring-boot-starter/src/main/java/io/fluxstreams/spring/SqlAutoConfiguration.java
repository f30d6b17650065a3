package io.fluxstreams.spring;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.TestDriver;
import io.fluxstreams.Topology;
import io.fluxstreams.config.Settings;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.sql.Sql;
import io.fluxstreams.sql.error.StatementException;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.core.io.Resource;
import org.springframework.core.io.ResourceLoader;
import org.springframework.core.io.support.ResourcePatternUtils;
import org.springframework.core.type.AnnotatedTypeMetadata;

/**
 * With flux-sql on the class path, runs the files {@code flux-sql/*.sql} there, in the order of their names, and creates
 * their missing topics. They are the topology, unless there is a {@link Topology} bean, which can add the {@code Sql}
 * bean to its own builder.
 */
@AutoConfiguration(before = FluxStreamsAutoConfiguration.class)
@ConditionalOnClass(Sql.class)
@Conditional(SqlAutoConfiguration.HasScripts.class)
@ConditionalOnBooleanProperty(name = "flux-streams.enabled", matchIfMissing = true)
public final class SqlAutoConfiguration {
    SqlAutoConfiguration() {}

    @Bean
    @ConditionalOnMissingBean
    Sql fluxStreamsSql(ApplicationContext context, ObjectProvider<MeterRegistry> meters) {
        Sql sql = Sql.create();
        meters.ifUnique(sql::meterRegistry);
        for (Resource script : HasScripts.scripts(context)) {
            try (InputStream text = script.getInputStream()) {
                sql.execute(text);
            } catch (IOException | StatementException e) {
                throw new FluxStreamsException("In " + script.getFilename() + ", " + e.getMessage(), e);
            }
        }
        if (sql.hasValues()) {
            LoggerFactory.getLogger(SqlAutoConfiguration.class)
                    .warn("INSERT ... VALUES is not run at the start, since every start of every instance would repeat"
                            + " it. Call sendValues on the Sql bean.");
        }
        return sql;
    }

    @Bean
    @ConditionalOnMissingBean
    Topology fluxStreamsSqlTopology(Sql sql) {
        return sql.topology();
    }

    @Bean
    SmartInitializingSingleton fluxStreamsSqlTopics(
            Sql sql, Settings settings, FluxStreamsProperties properties, ObjectProvider<TestDriver> drivers) {
        return () -> {
            if (properties.autoStartup() && drivers.getIfAvailable() == null) {
                FluxStreams.createTopics(settings, sql.topics()).block();
            }
        };
    }

    static final class HasScripts implements Condition {
        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            return !scripts(context.getResourceLoader()).isEmpty();
        }

        static List<Resource> scripts(@Nullable ResourceLoader loader) {
            try {
                return Stream.of(ResourcePatternUtils.getResourcePatternResolver(loader)
                                .getResources("classpath*:flux-sql/*.sql"))
                        .sorted(Comparator.comparing(script -> String.valueOf(script.getFilename())))
                        .toList();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}

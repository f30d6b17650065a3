package io.fluxstreams.spring;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.SharedResources;
import io.fluxstreams.TestDriver;
import io.fluxstreams.Topology;
import io.fluxstreams.config.Settings;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.view.TableView;
import org.springframework.beans.factory.InjectionPoint;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.availability.ApplicationAvailabilityAutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.availability.ApplicationAvailability;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Fallback;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Scope;
import org.springframework.core.env.Environment;

/**
 * Runs the context's {@link Topology} bean. A {@link Settings} bean of your own replaces the settings in the properties,
 * and a {@link TestDriver} bean replaces Kafka. It runs on the {@link SharedResources} bean, if there is one.
 */
@AutoConfiguration(before = ApplicationAvailabilityAutoConfiguration.class)
@ConditionalOnBean(Topology.class)
@ConditionalOnBooleanProperty(name = "flux-streams.enabled", matchIfMissing = true)
@EnableConfigurationProperties(FluxStreamsProperties.class)
@Import({WebConfiguration.class, HealthConfiguration.class})
public final class FluxStreamsAutoConfiguration {
    static final String VIEW_BEAN = "fluxStreamsTableView";

    FluxStreamsAutoConfiguration() {}

    @Bean
    @ConditionalOnMissingBean
    Settings fluxStreamsSettings(FluxStreamsProperties properties, Environment environment) {
        return SettingsReader.read(properties, environment);
    }

    @Bean
    @ConditionalOnMissingBean
    FluxStreams fluxStreams(
            Topology topology,
            Settings settings,
            ApplicationContext context,
            FluxStreamsProperties properties,
            ObjectProvider<SharedResources> resources,
            ObjectProvider<TestDriver> drivers) {
        TestDriver driver = drivers.getIfAvailable();
        if (driver != null) {
            return driver.app();
        }
        SharedResources shared = resources.getIfAvailable();
        Settings observed = Registries.addTo(settings, context, properties);
        return shared == null ? FluxStreams.create(topology, observed) : FluxStreams.create(topology, observed, shared);
    }

    @Bean
    ApplicationLifecycle fluxStreamsLifecycle(FluxStreams app, FluxStreamsProperties properties) {
        return new ApplicationLifecycle(app, properties.autoStartup());
    }

    @Bean
    @ConditionalOnMissingBean(ApplicationAvailability.class)
    StreamsAvailability applicationAvailability(FluxStreams app) {
        return new StreamsAvailability(app::health);
    }

    /** A prototype, so that each injection point can name its own table. */
    @Bean(VIEW_BEAN)
    @Fallback
    @Scope(BeanDefinition.SCOPE_PROTOTYPE)
    <K, V> TableView<K, V> fluxStreamsTableView(InjectionPoint injectionPoint, FluxStreams app) {
        ViewOf table = injectionPoint.getAnnotation(ViewOf.class);
        if (table == null) {
            throw new FluxStreamsException("A TableView in "
                    + injectionPoint.getMember().getDeclaringClass().getName()
                    + " does not say which table it is of. Annotate it with @ViewOf(\"the table's name\").");
        }
        return app.view(table.value());
    }
}

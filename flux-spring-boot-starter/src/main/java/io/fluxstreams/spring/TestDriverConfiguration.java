package io.fluxstreams.spring;

import io.fluxstreams.TestDriver;
import io.fluxstreams.Topology;
import io.fluxstreams.config.Settings;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;

/** Imported by {@link AutoConfigureTestDriver}. Not a component, so that a scan cannot bring it into production. */
final class TestDriverConfiguration {
    @Bean
    TestDriver fluxStreamsTestDriver(
            Topology topology, Settings settings, ApplicationContext context, FluxStreamsProperties properties) {
        Settings observed = Registries.addTo(settings, context, properties);
        return TestDriver.builder(topology)
                .settings(defaults -> observed.toBuilder())
                .create();
    }
}

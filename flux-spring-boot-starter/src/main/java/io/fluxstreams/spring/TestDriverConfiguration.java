package io.fluxstreams.spring;

import io.fluxstreams.TestDriver;
import io.fluxstreams.Topology;
import io.fluxstreams.config.Settings;
import io.micrometer.core.instrument.MeterRegistry;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.annotation.Bean;

/** What {@link AutoConfigureTestDriver} imports. It is no component, so that no scan can put it into production. */
final class TestDriverConfiguration {
    @Bean
    TestDriver fluxStreamsTestDriver(Topology topology, Settings settings, ObjectProvider<MeterRegistry> meters) {
        Settings measured = FluxStreamsAutoConfiguration.measured(settings, meters);
        return TestDriver.builder(topology)
                .settings(defaults -> measured.toBuilder())
                .create();
    }
}

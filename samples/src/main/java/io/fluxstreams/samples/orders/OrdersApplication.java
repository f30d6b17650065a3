package io.fluxstreams.samples.orders;

import io.fluxstreams.Topology;
import java.util.List;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import tools.jackson.databind.json.JsonMapper;

/** The service. The topology bean and application.properties are all that the starter needs. */
@SpringBootApplication(proxyBeanMethods = false)
final class OrdersApplication {
    @Bean
    Topology topology(PriceClient prices) {
        return OrderTopology.build(prices::unitCents);
    }

    /** Jackson learns a type under a lock, for which a network thread would otherwise wait in the first requests. */
    @Bean
    InitializingBean learnRequestTypes(JsonMapper mapper) {
        return () -> List.of(Order.class, Long.class).forEach(mapper::readerFor);
    }
}

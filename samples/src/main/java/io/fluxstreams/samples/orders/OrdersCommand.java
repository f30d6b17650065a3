package io.fluxstreams.samples.orders;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.samples.host.Host;
import io.fluxstreams.samples.host.SampleOptions;
import io.fluxstreams.samples.host.Workspace;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.web.server.PortInUseException;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.StandardEnvironment;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/**
 * Runs the service from the samples' launcher, which supplies a broker and the topics. A service of your own would call
 * {@code SpringApplication.run} instead.
 */
@Command(name = "orders", description = "A WebFlux service that prices orders and shows the revenue live. The default.")
public final class OrdersCommand implements Callable<Integer> {
    private static final Logger LOG = LoggerFactory.getLogger(OrdersCommand.class);
    private static final int MAX_RATE = 10_000;

    @Mixin
    SampleOptions options = new SampleOptions();

    @Option(names = "--rate", paramLabel = "N", description = "Orders to generate a second, or 0 for none. Default: 3.")
    int rate = 3;

    @Override
    public Integer call() throws InterruptedException {
        if (rate < 0 || rate > MAX_RATE) {
            throw new FluxStreamsException("--rate is " + rate + ". Give 0 to " + MAX_RATE + ".");
        }
        try (Workspace workspace = new Workspace(options.dataDir())) {
            Host host = new Host(options, "orders", workspace);
            host.createTopic(OrderTopology.ORDERS.name());
            host.createTopic(OrderTopology.DEAD_LETTERS.name());
            host.createTableTopic(OrderTopology.CUSTOMERS.name());
            ConfigurableApplicationContext service = workspace.own(start(host));
            LOG.info("Running. Open http://127.0.0.1:{}/", host.port());
            LOG.info("Try: curl -N http://127.0.0.1:{}/streams/tables/customer-totals/changes", host.port());
            service.getBean(FluxStreams.class).terminated().block();
        }
        return ExitCode.OK;
    }

    /** The launcher handles signals, so that the service stops before its broker, and reports a failure in one line. */
    private ConfigurableApplicationContext start(Host host) {
        Map<String, Object> flags = new HashMap<>();
        flags.put("server.port", host.port());
        flags.put("orders.rate", rate);
        flags.put("logging.register-shutdown-hook", false);
        flags.put("logging.level.org.springframework.boot", "off");
        host.settings()
                .asMap()
                .forEach((name, value) -> flags.put(
                        "flux-streams.properties[" + name + "]",
                        value.toString().replace("${", "\\${")));
        StandardEnvironment environment = new StandardEnvironment();
        environment.getPropertySources().addFirst(new MapPropertySource("flags", flags));
        try {
            return new SpringApplicationBuilder(OrdersApplication.class)
                    .environment(environment)
                    .registerShutdownHook(false)
                    .run();
        } catch (RuntimeException e) {
            throw explained(e);
        }
    }

    private static RuntimeException explained(RuntimeException failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof FluxStreamsException known) {
                return known;
            } else if (cause instanceof PortInUseException busy) {
                return new FluxStreamsException(
                        "Port " + busy.getPort() + " is in use. Stop what is using it, or choose another --port.",
                        busy);
            }
        }
        return failure;
    }
}

package io.fluxstreams.spring;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.status.State;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.web.server.context.WebServerInitializedEvent;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.core.env.Environment;

/** Tells other instances to query this one on the web server's port, unless the settings name an address. */
final class AddressAdvertiser implements ApplicationListener<WebServerInitializedEvent> {
    private static final Logger LOG = LoggerFactory.getLogger(AddressAdvertiser.class);
    private static final String LOOPBACK_BROKER = "\\s*(\\w+://)?(localhost|127(\\.\\d+){3}|\\[::1]):\\d+\\s*";

    private final FluxStreams app;
    private final ApplicationContext context;

    AddressAdvertiser(FluxStreams app, ApplicationContext context) {
        this.app = app;
        this.context = context;
    }

    @Override
    public void onApplicationEvent(WebServerInitializedEvent event) {
        // Actuator's management server publishes this event too, from a child context.
        if (!event.getApplicationContext().equals(context)
                || app.settings().applicationServer() != null
                || app.health().state() != State.CREATED) {
            return;
        }
        InetAddress bound = serverAddress(context.getEnvironment());
        try {
            String host = host(bound, app.settings().bootstrapServers());
            app.advertise(host + ":" + event.getWebServer().getPort());
        } catch (UnknownHostException e) {
            LOG.warn(
                    "This machine's address is unknown ({}), so other instances cannot query this one. Set"
                            + " flux-streams.application-server.",
                    e.getMessage());
        }
    }

    static @Nullable InetAddress serverAddress(Environment environment) {
        return Binder.get(environment).bind("server.address", InetAddress.class).orElse(null);
    }

    /** If the brokers are on loopback, all instances are on this machine, and on loopback they need no peer secret. */
    static String host(@Nullable InetAddress bound, String bootstrapServers) throws UnknownHostException {
        if (bound != null && !bound.isAnyLocalAddress()) {
            return text(bound);
        }
        boolean oneMachine = Arrays.stream(bootstrapServers.split(",", -1)).allMatch(b -> b.matches(LOOPBACK_BROKER));
        return text(oneMachine ? InetAddress.getLoopbackAddress() : InetAddress.getLocalHost());
    }

    private static String text(InetAddress address) {
        return address instanceof Inet6Address ? "[" + address.getHostAddress() + "]" : address.getHostAddress();
    }
}

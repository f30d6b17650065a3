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

/** Tells other instances to query this one on the web server's port, unless the settings name an address. */
final class Advertiser implements ApplicationListener<WebServerInitializedEvent> {
    private static final Logger LOG = LoggerFactory.getLogger(Advertiser.class);
    private static final String LOOPBACK_BROKER = "\\s*(\\w+://)?(localhost|127(\\.\\d+){3}|\\[::1]):\\d+\\s*";

    private final FluxStreams app;
    private final ApplicationContext context;

    Advertiser(FluxStreams app, ApplicationContext context) {
        this.app = app;
        this.context = context;
    }

    @Override
    public void onApplicationEvent(WebServerInitializedEvent event) {
        // Actuator's own server announces itself too, from a child context.
        if (!event.getApplicationContext().equals(context)
                || app.settings().applicationServer() != null
                || app.health().state() != State.CREATED) {
            return;
        }
        InetAddress bound = Binder.get(context.getEnvironment())
                .bind("server.address", InetAddress.class)
                .orElse(null);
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

    /** Instances whose brokers are on loopback share a machine, and on loopback they need no secret. */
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

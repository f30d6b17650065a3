package io.fluxstreams.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiPredicate;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.utils.Utils;

/**
 * Stands on the loopback interface between clients and brokers. It reads each request's header, so it can hold up one
 * instance at a chosen step of a commit, and cut or silence that instance's connections alone.
 */
final class Proxy implements AutoCloseable {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    private final List<ServerSocket> servers = new ArrayList<>();
    private final Set<Link> links = ConcurrentHashMap.newKeySet();
    private final Set<String> cutOff = ConcurrentHashMap.newKeySet();
    private final Map<Trap, CompletableFuture<Held>> traps = new ConcurrentHashMap<>();

    private volatile BiPredicate<String, Integer> silenced = (instance, broker) -> false;

    /** The requests that a commit is made of. */
    enum Step {
        RECORDS(ApiKeys.PRODUCE),
        OFFSETS(ApiKeys.TXN_OFFSET_COMMIT),
        COMMIT(ApiKeys.END_TXN);

        private final short api;

        Step(ApiKeys api) {
            this.api = api.id;
        }
    }

    /** A request on its way to a broker. It waits until it is told whether to arrive. */
    record Held(int broker, CompletableFuture<Boolean> arrives) {
        void release(boolean deliver) {
            arrives.complete(deliver);
        }
    }

    private record Trap(String instance, short api) {}

    Proxy(List<Integer> brokerPorts) throws IOException {
        for (int port : brokerPorts) {
            ServerSocket server = new ServerSocket(0, 200, LOOPBACK);
            int broker = servers.size();
            servers.add(server);
            Child.background("proxy", () -> accept(server, broker, port));
        }
    }

    int port(int broker) {
        return servers.get(broker).getLocalPort();
    }

    /** Catches an instance's next request of this step, if one comes in time. */
    Optional<Held> hold(String instance, Step step, Duration limit) {
        Trap trap = new Trap(instance, step.api);
        CompletableFuture<Held> caught = new CompletableFuture<>();
        traps.put(trap, caught);
        Held held =
                caught.completeOnTimeout(null, limit.toMillis(), MILLISECONDS).join();
        traps.remove(trap);
        return Optional.ofNullable(held);
    }

    /** Closes an instance's connections and refuses new ones. A request that is held can still be delivered. */
    void cut(String instance) {
        cutOff.add(instance);
        links.stream().filter(link -> link.instance.equals(instance)).forEach(link -> quietly(link.client));
    }

    void mend(String instance) {
        cutOff.remove(instance);
    }

    /** For so long, nothing passes between the instances and brokers that match, though their connections stay open. */
    void silence(BiPredicate<String, Integer> links, Duration length) throws InterruptedException {
        silenced = links;
        try {
            Thread.sleep(length.toMillis());
        } finally {
            silenced = (instance, broker) -> false;
        }
    }

    @Override
    public void close() {
        servers.forEach(Proxy::quietly);
        links.forEach(Link::close);
    }

    private void accept(ServerSocket server, int broker, int port) {
        try {
            while (true) {
                Link link = new Link(server.accept(), broker);
                Child.background("proxy-requests", () -> link.run(port));
            }
        } catch (IOException e) {
            quietly(server);
        }
    }

    private static void quietly(AutoCloseable socket) {
        Utils.closeQuietly(socket, "socket");
    }

    /** One client's connection to one broker. */
    private final class Link {
        private final Socket client;
        private final Socket upstream = new Socket();
        private final int broker;
        private volatile String instance = "";

        Link(Socket client, int broker) {
            this.client = client;
            this.broker = broker;
        }

        void run(int port) {
            links.add(this);
            try {
                client.setTcpNoDelay(true);
                upstream.setTcpNoDelay(true);
                upstream.connect(new InetSocketAddress(LOOPBACK, port));
                Child.background("proxy-responses", this::relayResponses);
                relayRequests();
            } catch (IOException e) {
                // Either side has hung up, and so will the other.
            } finally {
                close();
            }
        }

        /** A request is its size, then an API key and version, a correlation id, and the client id. */
        private void relayRequests() throws IOException {
            DataInputStream in = new DataInputStream(new BufferedInputStream(client.getInputStream()));
            while (true) {
                int size = in.readInt();
                ByteBuffer request = ByteBuffer.allocate(Integer.BYTES + size).putInt(size);
                in.readFully(request.array(), Integer.BYTES, size);
                String clientId = new String(request.array(), 14, Math.max(0, request.getShort(12)), UTF_8);
                instance = clientId.split("-", -1)[0];
                waitWhileSilenced();
                if (cutOff.contains(instance) || !arrives(request.getShort(4))) {
                    return;
                }
                upstream.getOutputStream().write(request.array());
            }
        }

        private boolean arrives(short api) {
            CompletableFuture<Held> trap = traps.get(new Trap(instance, api));
            Held held = new Held(broker, new CompletableFuture<>());
            return trap == null || !trap.complete(held) || held.arrives().join();
        }

        private void relayResponses() {
            try {
                InputStream in = upstream.getInputStream();
                byte[] buffer = new byte[8192];
                for (int length = in.read(buffer); length >= 0; length = in.read(buffer)) {
                    waitWhileSilenced();
                    client.getOutputStream().write(buffer, 0, length);
                }
            } catch (IOException e) {
                // As for requests.
            } finally {
                quietly(client);
            }
        }

        private void waitWhileSilenced() {
            while (silenced.test(instance, broker)) {
                LockSupport.parkNanos(MILLISECONDS.toNanos(50));
            }
        }

        void close() {
            links.remove(this);
            quietly(client);
            quietly(upstream);
        }
    }
}

package io.fluxstreams.internal.topics;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import java.lang.reflect.Proxy;
import java.util.Collection;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.DescribeConfigsResult;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.ClusterAuthorizationException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.UnknownServerException;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.apache.kafka.common.internals.KafkaFutureImpl;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A real broker behind an admin client that fails every request for settings, as some managed clusters do. */
@Tag("slow")
class ManagedClusterTest {
    @AutoClose
    private final BrokerFixture fixture = new BrokerFixture();

    static Stream<KafkaException> refusals() {
        return Stream.of(
                new InvalidRequestException("Unsupported resource type"),
                new ClusterAuthorizationException("Denied"),
                new UnsupportedVersionException("Not offered"),
                new UnknownServerException("Unexpected"));
    }

    @ParameterizedTest
    @MethodSource("refusals")
    void settingsThatTheClusterRefusesToShowAreUnknown(KafkaException refusal) {
        try (AdminCalls cluster = failingWith(refusal)) {
            assertThatCode(() -> ConnectionCheck.requireCoordinators(cluster)).doesNotThrowAnyException();
            assertThat(cluster.topicConfig(fixture.create("in"))).isEqualTo(ReportedConfig.UNKNOWN);
        }
    }

    @Test
    void theBrokersSettingsMayAlsoGoUnanswered() {
        try (AdminCalls cluster = failingWith(new TimeoutException("No answer"))) {
            assertThatCode(() -> ConnectionCheck.requireCoordinators(cluster)).doesNotThrowAnyException();
        }
    }

    private AdminCalls failingWith(KafkaException failure) {
        Admin admin = (Admin) Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {Admin.class},
                (proxy, method, args) -> switch (method.getName()) {
                    case "describeConfigs" -> failed((Collection<?>) args[0], failure);
                    case "close" -> null;
                    default -> method.invoke(fixture.cluster.admin(), args);
                });
        return new AdminCalls(fixture.cluster.config(), new AdminClients("managed", (config, properties) -> admin));
    }

    private static DescribeConfigsResult failed(Collection<?> resources, KafkaException failure) {
        KafkaFutureImpl<Config> answer = new KafkaFutureImpl<>();
        answer.completeExceptionally(failure);
        return new DescribeConfigsResult(
                Map.of((ConfigResource) resources.iterator().next(), answer)) {};
    }
}

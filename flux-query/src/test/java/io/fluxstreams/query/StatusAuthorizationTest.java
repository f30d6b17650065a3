package io.fluxstreams.query;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import reactor.core.publisher.Mono;

/** An authorizer that thinks only of tables does not open what describes the application. */
class StatusAuthorizationTest {
    private static final List<String> STATUS = List.of("/tables", "/instances", "/topology", "/metrics");
    private static final Authorizer EVERY_TABLE = Authorizer.forTables((request, table) -> Mono.just(Grant.all()));

    @RegisterExtension
    final ServedTables tables = new ServedTables();

    @Test
    void forTablesRefusesTheStatusAndStillAnswersProbes() {
        Http http = tables.serve(options -> options.withAuthorizer(EVERY_TABLE));

        assertThat(http.get("/tables/text/rows").status()).isEqualTo(200);
        assertThat(STATUS).allMatch(route -> http.get(route).status() == 403);
        assertThat(http.get("/health/ready").json().toString()).isEqualTo("{\"status\":\"UP\"}");
    }

    @Test
    void withStatusOpensItToThoseWhomItNames() {
        Http http = tables.serve(options -> options.withAuthorizer(EVERY_TABLE.withStatus(
                request -> "operator".equals(request.header("User")) ? Mono.just(Grant.all()) : Mono.empty())));

        assertThat(http.get("/tables/text/rows").status()).isEqualTo(200);
        assertThat(STATUS).allMatch(route -> http.get(route).status() == 403);
        assertThat(List.of("/tables", "/instances", "/topology"))
                .allMatch(route -> http.get(route, "User", "operator").status() == 200);
        assertThat(http.get("/health", "User", "operator").json().has("lag")).isTrue();
    }
}

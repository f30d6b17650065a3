package io.fluxstreams.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.security.config.Customizer.withDefaults;

import io.fluxstreams.TestDriver;
import io.fluxstreams.query.Authorizer;
import io.fluxstreams.query.Grant;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.context.SpringBootTest.WebEnvironment;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.context.annotation.Bean;
import org.springframework.http.codec.ServerSentEvent;
import org.springframework.security.authentication.ReactiveAuthenticationManager;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.config.web.server.ServerHttpSecurity;
import org.springframework.security.core.authority.SimpleGrantedAuthority;
import org.springframework.security.web.server.SecurityWebFilterChain;
import org.springframework.test.web.reactive.server.WebTestClient;
import reactor.core.publisher.Mono;

@SpringBootTest(
        classes = {Shop.class, SecurityTest.Rules.class},
        webEnvironment = WebEnvironment.RANDOM_PORT,
        properties = {"spring.application.name=shop", "flux-streams.http.expose=counts,pages"})
@AutoConfigureTestDriver
class SecurityTest {
    @LocalServerPort
    int port;

    @Autowired
    TestDriver driver;

    static class Rules {
        @Bean
        SecurityWebFilterChain security(ServerHttpSecurity http) {
            return http.authorizeExchange(rules -> rules.pathMatchers("/streams/tables/pages/**")
                            .hasRole("EDITOR")
                            .anyExchange()
                            .authenticated())
                    .httpBasic(withDefaults())
                    .build();
        }

        @Bean
        Authorizer ownRowsOnly() {
            return Authorizer.forTables((request, table) ->
                    request.principal().map(user -> Grant.keys(key -> Mono.just(key.equals(user.getName())))));
        }

        /** Whoever gives a name is that user, and has the role of that name. */
        @Bean
        ReactiveAuthenticationManager users() {
            return login -> Mono.just(UsernamePasswordAuthenticationToken.authenticated(
                    login.getName(), null, List.of(new SimpleGrantedAuthority("ROLE_" + login.getName()))));
        }
    }

    @BeforeEach
    void fill() {
        driver.input(Shop.CLICKS).send("ada", "x").send("bob", "x");
    }

    @Test
    void strangersGetNothing() {
        for (String path : List.of("/", "/tables", "/topology", "/tables/counts/changes", "/internal/pages/counts")) {
            Web.client(port)
                    .get()
                    .uri("/streams" + path)
                    .exchange()
                    .expectStatus()
                    .isUnauthorized();
        }
    }

    @Test
    void rulesOnPathsGuardTables() {
        get("ada", "/streams/tables/pages/rows").exchange().expectStatus().isForbidden();
        get("ada", "/streams/changes?table=pages").exchange().expectStatus().isForbidden();
        get("EDITOR", "/streams/tables/pages/rows").exchange().expectStatus().isOk();
    }

    @Test
    void anAuthorizerBeanSeesTheUserAndGuardsRows() {
        get("ada", "/streams/tables/counts/rows/ada").exchange().expectStatus().isOk();
        get("ada", "/streams/tables/counts/rows/bob").exchange().expectStatus().isForbidden();
        get("ada", "/streams/topology").exchange().expectStatus().isForbidden();

        assertThat(Web.untilResumable(Web.events(get("bob", "/streams/tables/counts/changes"))))
                .filteredOn(event -> "upsert".equals(event.event()))
                .map(ServerSentEvent::data)
                .singleElement()
                .asString()
                .startsWith("{\"key\":\"bob\"");
    }

    @Test
    void theRouteBetweenInstancesAnswersNoRequestThatAnInstanceHasNotSigned() {
        for (String signature : List.of("", System.currentTimeMillis() + ".wrong")) {
            Web.client(port)
                    .post()
                    .uri("/streams/internal/pages/counts")
                    .header("Flux-Signature", signature)
                    .bodyValue(new byte[16])
                    .exchange()
                    .expectStatus()
                    .isForbidden()
                    .expectBody(String.class)
                    .value(body -> assertThat(body).contains("not signed"));
        }
    }

    private WebTestClient.RequestHeadersSpec<?> get(String user, String uri) {
        return Web.client(port).get().uri(uri).headers(headers -> headers.setBasicAuth(user, "any"));
    }
}

package io.fluxstreams.internal.view;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.formats.Fixture;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Each release's resume token is of a subscriber to the key {@code a} of the table {@code count}, who had seen all. */
class TokenFixtureTest {
    @ParameterizedTest
    @MethodSource("io.fluxstreams.formats.Fixture#all")
    void aTokenStillNamesItsTableSelectionAndPlace(Fixture fixture) throws Exception {
        ResumeToken parsed = ResumeToken.parse(fixture.text(Fixture.TOKEN));

        List<Fixture.Line> changes = fixture.records("count-changelog");
        long end = changes.get(changes.size() - 1).offset() + 1;
        RowFilter filter = RowFilter.of(false, List.of("a".getBytes(UTF_8)), null, 0, Long.MAX_VALUE);
        assertThat(parsed.topic()).isEqualTo(ResumeToken.digest(fixture.topicId("count-changelog")));
        assertThat(parsed.selection()).isEqualTo(filter.fingerprint());
        assertThat(parsed.offsets()).hasSize(1);
        assertThat(parsed.offsets()[0])
                .as("before or after the transaction's marker")
                .isBetween(end, end + 1);
    }
}

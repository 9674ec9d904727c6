//! Converts fake records of format 1 to format 2, which can be published without migration.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::scratch::Book;

pub fn hash(content: &Value) -> String {
    base16ct::lower::encode_string(&Sha256::digest(content.to_string())[..16])
}

impl Book {
    /// Recomputes the digests of every record of format 1 or 2, as a forger could.
    pub fn add_digests(&self) -> &Self {
        for name in self.files("measurements").keys().filter(|name| name.ends_with(".json")) {
            let path = format!("measurements/{name}");
            let mut record: Value = serde_json::from_str(&self.read(&path)).unwrap();
            if record["experiments"].is_object() {
                self.add_digests_to(&mut record, &path.replace(".json", ".txt"));
                self.write(&path, serde_json::to_string_pretty(&record).unwrap());
            }
        }
        self
    }

    fn add_digests_to(&self, record: &mut Value, transcript_path: &str) {
        let platform =
            ["gpu", "compute_capability", "sm_count", "cuda"].map(|key| record[key].clone());
        let [gpu, capability, sm_count, cuda] =
            platform.each_ref().map(|value| value.to_string().replace('"', ""));
        let heading =
            format!("# {gpu} with CUDA {cuda}: compute capability {capability}, {sm_count} SMs\n");
        let heading =
            if gpu == "no GPU" { format!("# CUDA {cuda}, with no GPU\n") } else { heading };
        let transcript = self.read(transcript_path);
        let sections = transcript.find("\n## ").map_or("", |start| &transcript[start..]);
        self.write(transcript_path, heading + sections);
        record["format"] = 2.into();
        for (id, run) in record["experiments"].as_object_mut().unwrap() {
            let section =
                sections.split("\n## ").find_map(|text| text.strip_prefix(&format!("{id}\n")));
            let lines = section.unwrap_or_default().trim_end().lines().map(str::trim_end);
            run["transcript"] = hash(&lines.collect()).into();
            let mut content = json!([
                platform,
                [
                    run["driver"],
                    run["compiler"],
                    run.get("tools").unwrap_or(&json!({})),
                    run["flags"],
                    run["date"],
                    run["fingerprint"]
                ],
                run["results"],
                run["transcript"]
            ]);
            content.sort_all_objects();
            run["digest"] = hash(&content).into();
        }
    }
}
